import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { hostOnGitHub } from '../support/github';
import { writeFiles } from '../support/repo';
import { assertExit, planOf, project, task, teamOf } from './support';

const own = (id, blockers = '') =>
  `id: ${id}, scope: [${id}.txt], isolation: worktree, blocked_by: [${blockers}]`;
const BUNDLED = 'pr_strategy: bundled\n';
const EACH = 'pr_strategy: one-per-workstream\n';
const writes = (id, name, more = {}) =>
  task(id, {
    name: `Write ${name}`,
    files: [`Create: \`${name}.txt\``],
    sh: `echo ${name} > ${name}.txt`,
    ...more,
  });
const pair = (strategy, second = {}) =>
  planOf(writes(1, 'a'), writes(2, 'b', second), teamOf([own('a'), own('b', 'a')], strategy));

describe('pull requests, through the real gh', () => {
  let github;
  afterEach(() => github?.close());

  async function hosted(plan) {
    const repo = project(plan);
    github = await hostOnGitHub(repo);
    Object.assign(repo.options, { isolated: true, env: { ...github.env, ...repo.options.env } });
    return repo;
  }
  const arrows = (pulls = github.pulls) => pulls.map(({ head, base }) => `${head} → ${base}`);
  const commitsIn = ({ base, head }) =>
    github.remote('log', '--reverse', '--format=%s', `${base}..${head}`).split('\n');
  const promised = ({ stderr }) => /Pushes (.*) to origin/.exec(stderr)[1].split(', ');

  it('bundled: one, from the feature branch, with the report as its body', async () => {
    const repo = await hosted(pair(BUNDLED));
    repo.git('tag', '-am', 'Private', 'v0');
    repo.git('config', 'push.followTags', 'true');
    const config = repo.git('config', '--local', '--list');
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 0);
    assert.deepEqual(arrows(), ['feature/plan → main'], result.stdout);
    assert.deepEqual(github.branches(), [...promised(result), 'main']);
    assert.equal(github.remote('rev-parse', 'feature/plan'), repo.git('rev-parse', 'feature/plan'));
    const [{ title, body, url }] = github.pulls;
    assert.equal(title, 'A plan');
    assert.match(body, /Write a[^]*Write b/);
    assert.ok(!body.includes(repo.root), body);
    assert.ok(result.stdout.includes(url));
    assert.equal(repo.git('config', '--local', '--list'), config);
  });

  it('one-per-workstream: each holds its own commits, stacked on its blockers', async () => {
    const idle = task(5, { files: ['Read: `a.txt`'], sh: 'true' });
    const workstreams = [
      own('a'),
      own('b'),
      own('c', 'a'),
      own('d', 'a, b'),
      `${own('idle', 'b, c')}, tasks: [5]`,
      own('e', 'idle'),
    ];
    const tasks = [...'abcd'].map((name, index) => writes(index + 1, name));
    const repo = await hosted(planOf(...tasks, idle, writes(6, 'e'), teamOf(workstreams, EACH)));
    const result = await repo.cli('run', 'plan.md', '--yes', '--json');
    assertExit(result, 0);
    assert.deepEqual(result.json.notes, []);
    assert.deepEqual(arrows(), [
      'feature/plan-a → main',
      'feature/plan-b → main',
      'feature/plan-c → feature/plan-a',
      'feature/plan-d → feature/plan-d_base',
      'feature/plan-e → feature/plan-idle_base',
    ]);
    assert.deepEqual(arrows(result.json.pullRequests), arrows());
    for (const pull of github.pulls) {
      const name = pull.head.at(-1);
      assert.match(commitsIn(pull).join('\n'), new RegExp(`^Task \\d: Write ${name}$`));
      assert.equal(pull.title, `A plan: ${name}`);
      assert.ok(pull.body.includes(github.remote('rev-parse', '--short=8', pull.head)), pull.body);
    }
    const filesOn = (branch) => github.remote('diff', '--name-only', 'main', branch).split('\n');
    assert.deepEqual(filesOn('feature/plan-d'), ['a.txt', 'b.txt', 'd.txt']);
    assert.deepEqual(filesOn('feature/plan-e'), ['a.txt', 'b.txt', 'c.txt', 'e.txt']);
    const unannounced = github.branches().filter((name) => !promised(result).includes(name));
    assert.deepEqual(unannounced, ['main']);
  });

  it("a follow-up reaches its workstream's pull request, and no other", async () => {
    const repo = await hosted(pair(EACH, { sh: 'echo $PLANLOOM_TURN >> b.txt' }));
    assertExit(await repo.cli('run', 'plan.md', '--yes'), 0);
    const other = github.remote('rev-parse', 'feature/plan-a');
    const told = await repo.cli('task', 'tell', '2', 'Once more');
    assertExit(told, 0);
    assert.equal(github.remote('show', 'feature/plan-b:b.txt'), '1\n2', told.stdout);
    assert.deepEqual(
      github.pulls.map((pull) => commitsIn(pull).length),
      [1, 2],
    );
    assert.equal(github.remote('rev-parse', 'feature/plan-a'), other);
  });

  it('a resume opens none twice, even one that the log never heard of', async () => {
    const repo = await hosted(pair(EACH));
    const running = repo.start('run', 'plan.md', '--yes');
    github.afterCreating = ({ number }) => number === 2 && running.child.kill('SIGKILL');
    await running.finished;
    assert.equal((await repo.cli('runs', 'show', '--json')).json.pullRequests.length, 1);
    const pushed = github.remote('for-each-ref');

    const resumed = await repo.cli('run', 'resume', '--json');
    assertExit(resumed, 0);
    assert.deepEqual(arrows(), ['feature/plan-a → main', 'feature/plan-b → feature/plan-a']);
    const urls = (pulls) => pulls.map(({ url }) => url);
    assert.deepEqual(
      [urls(resumed.json.pullRequests), resumed.json.notes],
      [urls(github.pulls), []],
    );
    assert.equal(github.remote('for-each-ref'), pushed);
  });

  for (const [title, strategy, ...flags] of [
    ['the plan has no pr_strategy', ''],
    ['--no-pr is given', BUNDLED, '--no-pr'],
  ]) {
    it(`nothing is pushed when ${title}`, async () => {
      const repo = await hosted(pair(strategy));
      const result = await repo.cli('run', 'plan.md', '--yes', ...flags);
      assertExit(result, 0);
      assert.match(result.stderr, /Nothing is pushed/);
      assert.deepEqual([github.branches(), github.requests], [['main'], 0]);
    });
  }

  it('a remote added after the approval gets nothing, and the printed commands do it', async () => {
    const addRemote = 'git config --rename-section away.origin remote.origin';
    const repo = await hosted(pair(EACH, { sh: `echo b > b.txt; ${addRemote}` }));
    repo.git('config', '--rename-section', 'remote.origin', 'away.origin');
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 0);
    assert.match(result.stderr, /Nothing is pushed/);
    assert.deepEqual([github.branches(), github.requests], [['main'], 0]);

    const commands = result.stdout.match(/^ +(git push|gh pr) .*/gm).join(' &&');
    await execa(commands, { shell: true, cwd: repo.root, env: github.env, extendEnv: false });
    assert.deepEqual(arrows(), ['feature/plan-a → main', 'feature/plan-b → feature/plan-a']);
  });

  it("never overwrites someone else's branch, and succeeds all the same", async () => {
    const repo = await hosted(pair(BUNDLED));
    const identity = ['-c', 'user.name=Other', '-c', 'user.email=other@planloom.invalid'];
    const theirs = github.remote(...identity, 'commit-tree', '-pmain', '-mTheirs', 'main^{tree}');
    github.remote('branch', 'feature/plan', theirs);
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 0);
    assert.match(result.stdout, /was not opened[^]*rejected[^]*git push origin feature\/plan/);
    assert.deepEqual([github.remote('rev-parse', 'feature/plan'), github.pulls], [theirs, []]);
  });

  it('a solo plan opens one, unless the pre-push hook objects', async () => {
    const repo = await hosted(planOf(task(1), `## Execution Mode\n\nmode: solo\n${EACH}`));
    const hook = repo.path('.git/hooks/pre-push');
    writeFileSync(hook, '#!/bin/sh\necho Not on a Friday >&2; exit 1\n', { mode: 0o755 });
    const stopped = await repo.cli('run', 'plan.md', '--yes');
    assertExit(stopped, 0);
    assert.match(stopped.stdout, /Not on a Friday[^]*git push origin feature\/plan\n/);
    assert.deepEqual(github.branches(), ['main']);

    rmSync(hook);
    assertExit(await repo.cli('run', 'plan.md', '--yes'), 0);
    assert.deepEqual(arrows(), ['feature/plan-2 → main']);
  });

  it('`runs pr` opens one for a halted run, which the resume brings up to date', async () => {
    const repo = await hosted(pair(BUNDLED, { sh: 'cp "$SIGNALS/fixed" b.txt' }));
    repo.git('remote', 'add', 'upstream', 'http://github.localhost/other/app.git');
    assertExit(await repo.cli('run', 'plan.md', '--yes'), 1);
    assert.deepEqual(github.branches(), ['main']);

    github.objection = () => 'Try again later';
    const turnedDown = await repo.cli('runs', 'pr');
    assertExit(turnedDown, 1);
    assert.match(turnedDown.stdout, /Try again later[^]*gh pr create /);
    github.objection = () => null;
    const opened = await repo.cli('runs', 'pr');
    assertExit(opened, 0);
    assert.doesNotMatch(opened.stdout, /Try again later/);
    assert.deepEqual(commitsIn(github.pulls[0]), [
      'Task 1: Write a',
      'Tick the landed steps in the plan',
    ]);
    const boxes = () => github.remote('show', 'feature/plan:plan.md').match(/(?<=- \[)./g);
    assert.deepEqual(boxes(), ['x', ' ']);

    writeFiles(repo.signals, { fixed: 'b' });
    assertExit(await repo.cli('run', 'resume', '--retry', '2'), 0);
    assert.deepEqual(arrows(), ['feature/plan → main']);
    assert.equal(github.remote('rev-parse', 'feature/plan'), repo.git('rev-parse', 'feature/plan'));
    assert.deepEqual(boxes(), ['x', 'x']);
  });
});
