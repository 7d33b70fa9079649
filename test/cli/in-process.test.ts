import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { gitIn, writeFiles } from '../support/repo';
import { until } from '../support/until';
import { assertExit, meet, planOf, project, statesOf, task, teamOf } from './support';

const CONFIG = 'concurrency: { maxParallelSubagents: 4 }\nplanloom: { agent: shell }\n';

/** A workstream for each entry, with one task, which runs `sh` and has the folder `<id>/` to itself. */
function team(workstreams, files = {}) {
  const entries = Object.entries(workstreams);
  const plan = planOf(
    ...entries.map(([id, { sh }], index) =>
      task(index + 1, { name: id, files: [`Modify: \`${id}/\``], sh }),
    ),
    teamOf(entries.map(([id, { more = '' }]) => `id: ${id}, scope: [${id}/], ${more}`)),
  );
  const folders = Object.fromEntries(entries.map(([id]) => [`${id}/old.txt`, `${id}\n`]));
  const repo = project(plan, { 'guardrail.config.yaml': CONFIG, ...folders, ...files });
  return {
    ...repo,
    run: (...flags) => repo.cli('run', 'plan.md', '--yes', '--json', ...flags),
    show: (path) => repo.git('show', `feature/plan:${path}`),
    /** Each commit's changes, but for the one that ticks the plan. */
    commits: () =>
      repo
        .git('rev-list', '--reverse', 'main..feature/plan', '--', '.', ':!plan.md')
        .split('\n')
        .filter(Boolean)
        .map((sha) => repo.git('diff', '--name-status', '--no-renames', `${sha}^!`))
        .map((changes) => changes.replaceAll('\t', ' ').replaceAll('\n', ', ')),
  };
}

describe('in-process workstreams', () => {
  it('each land exactly their own files, though four write at once and try to commit', async () => {
    const ids = [...'abcd'];
    const sh = (id) => `echo ${id} > "${id}/new é.txt"; rm ${id}/old.txt
${meet(1, 2, 3, 4)}
git add --all && git commit -qm "All that ${id} can see" || true
echo more >> "${id}/new é.txt"`;
    const repo = team(Object.fromEntries(ids.map((id) => [id, { sh: sh(id) }])));
    repo.git('config', 'core.quotePath', 'false');
    const result = await repo.run();
    assertExit(result, 0);
    assert.deepEqual(
      repo.commits(),
      ids.map((id) => `A ${id}/new é.txt, D ${id}/old.txt`),
    );
    for (const id of ids) assert.equal(repo.show(`${id}/new é.txt`), `${id}\nmore`);
    const starts = repo.events(result.json.run).filter(({ event }) => event === 'task.started');
    assert.equal(new Set(starts.map(({ worktree_path }) => worktree_path)).size, 1);
    assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
  });

  it('halt on a write outside every scope, which is saved and gone from the retry', async () => {
    const stray = '[ -e "$SIGNALS/fixed" ] || { echo mine > notes.txt; echo edit >> README.md; }';
    const repo = team(
      {
        a: { sh: `echo a > a/new.txt\n${stray}` },
        b: { sh: 'echo b > b/new.txt', more: 'blocked_by: [a]' },
      },
      { 'README.md': 'Read me\n' },
    );
    const halted = await repo.run();
    assertExit(halted, 1);
    const { tasks, savedWork } = halted.json;
    assert.equal(tasks[0].errorType, 'out_of_scope');
    assert.match(tasks[0].error, /README\.md and notes\.txt/);
    assert.deepEqual(repo.commits(), []);
    assert.equal(repo.git('show', `${savedWork[0].ref}:notes.txt`), 'mine');
    assert.equal(repo.git('show', `${savedWork[0].ref}:a/new.txt`), 'a');

    writeFiles(repo.signals, { fixed: '' });
    assertExit(await repo.cli('run', 'resume', '--retry', '1'), 0);
    assert.deepEqual(repo.commits(), ['A a/new.txt', 'A b/new.txt']);
  });

  it("halt on a write into a sibling's scope once that sibling has landed", async () => {
    const repo = team({
      a: { sh: 'echo a > a/new.txt' },
      b: { sh: 'echo b > b/new.txt; rm a/new.txt', more: 'blocked_by: [a]' },
    });
    const { json } = await repo.run();
    assert.deepEqual([json.tasks[1].errorType, repo.commits()], ['out_of_scope', ['A a/new.txt']]);
  });

  it("keep a failed sibling's files out, and start its retry clean", async () => {
    const repo = team({
      a: { sh: `echo try >> a/new.txt\n${meet(2)}\n[ -e "$SIGNALS/fixed" ]` },
      b: { sh: `${meet(1)}\necho b > b/new.txt` },
    });
    const halted = await repo.run('--keep-going');
    assert.deepEqual(statesOf(halted.json), { 1: 'failed', 2: 'merged' });
    assert.deepEqual(repo.commits(), ['A b/new.txt']);

    writeFiles(repo.signals, { fixed: '' });
    const resumed = await repo.cli('run', 'resume', '--retry', '1', '--json');
    assertExit(resumed, 0);
    assert.equal(repo.show('a/new.txt'), 'try');
    assert.equal(repo.git('show', `${resumed.json.savedWork[0].ref}:a/new.txt`), 'try');
  });

  it('mix with worktrees, and a dependent sees what its blockers landed', async () => {
    const repo = team({
      // It is still at work, with a file half written, when the shared worktree is synced for c.
      a: { sh: `echo first > a/new.txt\n${meet(3)}\necho second >> a/new.txt` },
      b: {
        sh: `${meet(1)}\n[ ! -e a/new.txt ]\ngit mv b/old.txt b/new.txt; git commit -qm Rename`,
        more: 'isolation: worktree',
      },
      c: { sh: `ls b > c/new.txt\n${meet()}`, more: 'blocked_by: [b]' },
      d: {
        sh: 'cat a/new.txt c/new.txt > d/new.txt',
        more: 'isolation: worktree, blocked_by: [a, c]',
      },
    });
    assertExit(await repo.run(), 0);
    assert.deepEqual(repo.commits(), [
      'A a/new.txt',
      'A b/new.txt, D b/old.txt',
      'A c/new.txt',
      'A d/new.txt',
    ]);
    assert.equal(repo.show('d/new.txt'), 'first\nsecond\nnew.txt');
  });

  it("leave out an agent's ticks and what `setup` made, and retry on their own files", async () => {
    const config = `planloom:
  agent: shell
  setup: echo made > made.txt
  verify: '! grep -qx wrong a/last.txt'
  retries: 1
`;
    const tick = String.raw`sed 's/^- \[ \]/- [x]/' plan.md > a/ticked; mv a/ticked plan.md`;
    const repo = team(
      {
        a: {
          sh: `${tick}
if [ -e a/last.txt ]; then echo right > a/last.txt; ${meet()}; else echo wrong > a/last.txt; fi`,
        },
        b: { sh: `echo first > b/new.txt\n${meet(1)}\necho second >> b/new.txt` },
      },
      { 'guardrail.config.yaml': config },
    );
    const result = await repo.run();
    assertExit(result, 0);
    assert.deepEqual(repo.commits(), ['A a/last.txt', 'A b/new.txt']);
    assert.deepEqual([repo.show('a/last.txt'), repo.show('b/new.txt')], ['right', 'first\nsecond']);
  });

  it('can conflict with a worktree that left its scope, and go on from the resolution', async () => {
    const landed = `until git show feature/plan:a/old.txt | grep -q theirs; do sleep 0.05; done`;
    const repo = team({
      a: { sh: `echo ours > a/old.txt\n${landed}` },
      b: { sh: 'echo theirs > a/old.txt', more: 'isolation: worktree' },
      c: { sh: 'cat a/old.txt > c/new.txt', more: 'blocked_by: [a]' },
    });
    const { json } = await repo.run();
    assert.deepEqual(statesOf(json), { 1: 'conflict', 2: 'merged', 3: 'pending' });
    const { worktree } = json.tasks[0];
    assert.throws(() => gitIn(worktree)('rebase', 'feature/plan'));
    writeFiles(worktree, { 'a/old.txt': 'both\n' });
    gitIn(worktree)('add', '--all');
    assertExit(await repo.cli('run', 'resume'), 0);
    assert.equal(repo.show('c/new.txt'), 'both');
  });

  const halfDone = (id) =>
    `echo first >> ${id}/new.txt\n${meet('go')}\necho second >> ${id}/new.txt`;
  async function halfWay() {
    const repo = team({
      a: { sh: halfDone('a') },
      b: { sh: halfDone('b') },
      c: { sh: halfDone('c'), more: 'isolation: worktree' },
      d: { sh: 'cat [abc]/new.txt > d/new.txt', more: 'blocked_by: [a, b, c]' },
    });
    const running = repo.start('run', 'plan.md', '--yes');
    for (const id of '123') await repo.started(id);
    return { repo, running };
  }
  function assertEachRanOnce(repo) {
    assert.deepEqual(
      repo.commits(),
      [...'abcd'].map((id) => `A ${id}/new.txt`),
    );
    assert.equal(repo.show('d/new.txt'), 'first\nsecond\n'.repeat(3).trimEnd());
  }

  it('are adopted by the resume of a killed run', async () => {
    const { repo, running } = await halfWay();
    running.child.kill('SIGKILL');
    await running.finished;
    const resuming = repo.start('run', 'resume', '--json');
    await until('the resume', () => resuming.output.stderr.includes('under way'));
    writeFiles(repo.signals, { go: '' });
    const resumed = await resuming.finished;
    assertExit(resumed, 0);
    assert.deepEqual(resumed.json.savedWork, []);
    assertEachRanOnce(repo);
  });

  it('start clean after they were interrupted', async () => {
    const { repo, running } = await halfWay();
    running.child.kill('SIGTERM');
    assertExit(await running.finished, 1);
    writeFiles(repo.signals, { go: '' });
    assertExit(await repo.cli('run', 'resume', '--confirm-interrupted-tasks', '1,2,3'), 0);
    assertEachRanOnce(repo);
  });
});

describe('a failed probe', () => {
  for (const isolation of ['in-process', 'worktree']) {
    it(`stops the agent before it gets its task (${isolation})`, async () => {
      // Without this file, git takes the user's checkout, further up, for the worktree's own.
      const config = { 'guardrail.config.yaml': 'planloom: { agent: shell, setup: rm .git }\n' };
      const workstream = { sh: meet(), more: `isolation: ${isolation}` };
      const repo = team({ a: workstream, b: workstream }, config);
      const result = await repo.run('--keep-going');
      assertExit(result, 1);
      for (const { errorType } of result.json.tasks) assert.equal(errorType, 'isolation_failed');
      assert.deepEqual(readdirSync(repo.signals), []);
      assert.equal(repo.git('status', '--porcelain'), '');
    });
  }
});
