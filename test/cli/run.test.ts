import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assertExit, meet, planOf, project, statesOf, task } from './support';

/** Two new modules, a third task that joins them, and a changelog entry that needs nothing. */
const paymentsPlan = ({ needs, before }) =>
  planOf(
    task(1, {
      files: ['Create: `gateway.js`', 'Test: `gateway.test.js`'],
      sh: `${before}
for step in a b c; do echo $step >> gateway.js; touch gateway.test.js; git add .; git commit -qm "Gateway $step"; done`,
    }),
    task(2, { files: ['Create: `matcher.js`'], sh: `${before}\necho m > matcher.js` }),
    task(3, {
      needs,
      files: ['Modify: `sync.js`', 'Modify: `gateway.js`'],
      sh: 'cat gateway.js matcher.js > sync.js; echo d >> gateway.js',
    }),
    task(4, { files: ['Modify: `CHANGELOG.md`'], sh: `${before}\necho News >> CHANGELOG.md` }),
  );
const APP = { 'sync.js': '', 'CHANGELOG.md': '' };

const timeline = (events) =>
  events
    .filter(({ event }) => event === 'task.started' || event === 'task.merged')
    .map(({ event, task_id }) => `${event === 'task.started' ? '+' : '-'}${task_id}`);

describe('planloom run', () => {
  it('runs independent tasks at once, and lands them on one linear branch', async () => {
    const repo = project(paymentsPlan({ needs: 'Task 1, Task 2', before: meet(1, 2, 4) }), APP);
    const { json: checked } = await repo.cli('check', 'plan.md', '--json');
    assert.deepEqual(checked.tiers, [['1', '2', '4'], ['3']]);

    const result = await repo.cli('run', 'plan.md', '--yes', '--json');
    assertExit(result, 0);
    const { run, status, branch, costUSD } = result.json;
    assert.deepEqual([status, branch, costUSD], ['succeeded', 'feature/plan', 0]);
    assert.deepEqual(statesOf(result.json), { 1: 'merged', 2: 'merged', 3: 'merged', 4: 'merged' });
    const order = timeline(repo.events(run));
    assert.deepEqual(order.slice(0, 3).sort(), ['+1', '+2', '+4']);
    assert.ok(order.indexOf('+3') > Math.max(order.indexOf('-1'), order.indexOf('-2')));
    assert.deepEqual(repo.subjects(branch).slice(0, 3), ['Gateway a', 'Gateway b', 'Gateway c']);
    assert.equal(repo.git('rev-list', '--merges', branch), '');
    assert.equal(repo.git('show', `${branch}:sync.js`), 'a\nb\nc\nm');
    assert.match(result.stderr, /Tier 1[^]*Tier 2[^]*Task 3 running[^]*Task 3 landed/);
  });

  it('runs the same plan in written order once its one annotation is gone', async () => {
    const repo = project(paymentsPlan({ before: '' }), APP);
    const result = await repo.cli('run', 'plan.md', '--yes', '--json');
    assertExit(result, 0);
    assert.equal(timeline(repo.events(result.json.run)).join(' '), '+1 -1 +2 -2 +3 -3 +4 -4');
  });

  it("leaves the user's HEAD, index, edits, stash and status as they were", async () => {
    const repo = project(paymentsPlan({ needs: 'Task 1, Task 2', before: '' }), APP);
    repo.write({ 'sync.js': 'stashed\n' });
    repo.git('stash', '--quiet');
    repo.write({ 'sync.js': 'staged\n' });
    repo.git('add', 'sync.js');
    repo.write({ 'sync.js': 'edited\n', 'matcher.js': 'untracked\n' });
    const files = ['.git/HEAD', '.git/index', '.git/config', 'sync.js', 'matcher.js', 'plan.md'];
    const snapshot = () => [
      ...files.map((file) => readFileSync(repo.path(file))),
      repo.git('rev-parse', 'HEAD', 'stash'),
      repo.git('--no-optional-locks', 'status', '--porcelain', '--untracked-files=all'),
    ];
    const before = snapshot();
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 0);
    assert.deepEqual(snapshot(), before);
    assert.match(result.stderr, /will not see .*sync\.js and matcher\.js/);
    assert.match(result.stdout, /History of feature\/plan[^]* Gateway a\n.* Gateway b\n/);
  });

  it('takes --max-parallel and --agent over the config', async () => {
    const config = { 'guardrail.config.yaml': 'planloom:\n  agent: codex\n' };
    const repo = project(planOf(task(1), task(2, { needs: 'none' })), config);
    const flags = ['--agent', 'shell', '--max-parallel', '1', '--no-pr', '--json'];
    const result = await repo.cli('run', '--yes', 'plan.md', ...flags);
    assertExit(result, 0);
    assert.equal(result.json.concurrency, 1);
  });

  it('has `runs pr` exit 1 with the commands, where there is no remote', async () => {
    const repo = project(planOf(task(1)));
    await repo.cli('run', 'plan.md', '--yes');
    const result = await repo.cli('runs', 'pr');
    assertExit(result, 1);
    assert.match(result.stdout, /git push [^]*gh pr create /);
  });

  it('goes on when the reader of its output goes away', async () => {
    const repo = project(planOf(task(1)));
    const { child, finished } = repo.start('run', 'plan.md', '--yes');
    child.stdout.destroy();
    child.stderr.destroy();
    assertExit(await finished, 0);
    assert.equal(repo.git('show', 'feature/plan:1.txt'), '1');
  });

  it('shows control codes from a plan or an agent as text', async () => {
    const name = 'Wipe \x1b[2J\x1b]0;title\x07 \x9b31m \u202e';
    const repo = project(planOf(task(1, { name, sh: "printf 'no\\033[1A\\r' >&2; exit 1" })));
    const results = [
      await repo.cli('run', 'plan.md', '--yes'),
      await repo.cli('runs', 'show'),
      await repo.cli('runs', 'show', '--json'),
      await repo.cli('check', 'plan.md', '--json'),
      await repo.cli('check', '\x1b[2J.md'),
      await repo.cli('\x1b[2J'),
    ];
    for (const { stdout, stderr } of results) {
      assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\t\n]|\u202e/u);
    }
    assert.match(results[1].stdout, /Wipe \\u001b/);
  });
});
