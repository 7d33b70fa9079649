import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { scratchFolder } from '../../support/repo';
import {
  afterLanding,
  assertSucceeded,
  awaitSignal,
  engineProject,
  eventsOf,
  giveSignal,
  planOf,
  statesOf,
  task,
  taskOf,
} from './support';

const late = (id, other) =>
  task(id, { needs: 'none', sh: `${afterLanding(other)}\necho ${id} > ${id}.txt` });
const commit = (file, message) => `echo ${file} > ${file}\ngit add -A\ngit commit -qm '${message}'`;

describe('completing a task', () => {
  const failsAs =
    (errorType, options, config = {}) =>
    async () => {
      const project = engineProject(planOf(task(1, options)), { config });
      project.commit({ 'second.txt': 'x' });
      const view = await project.run();
      assert.equal(taskOf(view, 1).errorType, errorType, taskOf(view, 1).error);
      assert.equal(project.git('rev-parse', 'feature/plan'), project.git('rev-parse', 'main'));
      assert.ok(existsSync(taskOf(view, 1).worktree));
    };
  it('fails when nothing changed', failsAs('no_commits', { sh: 'true' }));
  it(
    'fails when its commits cancel out',
    failsAs('no_commits', { sh: `${commit('a', 'A')}\nrm a` }),
  );
  it(
    'fails when only ticks changed',
    failsAs('no_commits', { sh: "sed 's/^- \\[ ]/- [x]/' plan.md > p; mv p plan.md" }),
  );
  it('fails when the agent does', failsAs('crash', { sh: 'echo 1 > 1.txt; exit 3' }));
  it(
    'fails when history was rewritten',
    failsAs('ancestry_violation', { sh: 'git reset -q --hard HEAD~1; echo 1 > 1.txt' }),
  );
  it(
    'fails when the base was amended',
    failsAs('ancestry_violation', {
      sh: 'echo 1 > 1.txt; git add -A; git commit -q --amend -m New',
    }),
  );
  it(
    'fails when the work is in a repository of its own',
    failsAs('other', { sh: 'git init -q app; echo 1 > app/1.txt' }),
  );
  it('fails when set-up does', failsAs('setup_failed', {}, { planloom: { setup: 'exit 1' } }));
  it(
    'fails when the worktree is no longer one',
    failsAs('isolation_failed', {}, { planloom: { setup: 'rm .git' } }),
  );

  it('may change nothing when it says so, or only reads', async () => {
    const none = task(1, { files: ['None'], sh: 'true' });
    const reads = task(2, { files: ['Read: `plan.md`'], sh: 'true' });
    const view = await engineProject(planOf(none, reads)).run();
    assertSucceeded(view);
    assert.deepEqual(
      view.tasks.map(({ noChanges }) => noChanges),
      [true, true],
    );
  });

  it('keeps commits in order with their authors and messages, and commits the rest', async () => {
    const authored = `echo b > b\ngit add b\ngit commit -q --author='Agent <agent@planloom.invalid>' --cleanup=verbatim -m '#12 B'`;
    const sh = `${afterLanding(1)}\n${commit('a', 'A')}\n${authored}\necho c > c`;
    const project = engineProject(planOf(task(1, { needs: 'none' }), task(2, { sh })));
    const view = await project.run();
    assert.deepEqual(project.subjects(), ['Task 1: Write 1', 'A', '#12 B', 'Task 2: Write 2']);
    const { commits, undeclaredFiles, missingFiles } = taskOf(view, 2);
    assert.equal(project.git('log', '-1', '--format=%an', commits[1]), 'Agent');
    assert.deepEqual([undeclaredFiles, missingFiles], [['a', 'b', 'c'], ['2.txt']]);
    assert.match(
      readFileSync(view.report, 'utf8'),
      /## Undeclared files[^]*`a`[^]*## Missing files[^]*`2.txt`/,
    );
  });

  it('never commits on a branch that the agent switched to', async () => {
    const project = engineProject(planOf(task(1, { sh: 'git switch -q mine; echo 1 > 1.txt' })));
    project.git('branch', 'mine');
    assertSucceeded(await project.run());
    assert.equal(project.show('1.txt'), '1');
    assert.equal(project.git('rev-parse', 'mine'), project.git('rev-parse', 'main'));
  });

  it("leaves out an agent's ticks, committed or not, and keeps its other edits to the plan", async () => {
    const tickAll = "sed 's/- \\[ ] \\*/- [x] */' plan.md > p; mv p plan.md";
    const first = task(1, { sh: `${tickAll}\ngit commit -qam Ticks\necho 1 > 1.txt` });
    const second = task(2, { sh: `${tickAll}\necho 'A remark.' >> plan.md\necho 2 > 2.txt` });
    const plan = planOf(first, second, task(3, { sh: 'exit 1' }));
    const project = engineProject(plan);
    const view = await project.run();
    assert.deepEqual(project.subjects(), ['Task 1: Write 1', 'Task 2: Write 2']);
    assert.equal(project.show('plan.md'), `${plan}A remark.`);
    assert.deepEqual(view.savedWork, []);
  });

  describe('with a merge commit', () => {
    const sh = [
      'git switch -qc side',
      commit('side', 'Side'),
      'git switch -q -',
      commit('1.txt', 'Own'),
      'git merge -q --no-ff -m Merged side',
    ].join('\n');

    it('is refused by default', async () => {
      const view = await engineProject(planOf(task(1, { sh }))).run();
      assert.match(eventsOf(view, 'task.merge_aborted')[0].reason, /allowMergeCommitsInTasks/);
      assert.deepEqual(statesOf(view), { 1: 'failed' });
    });

    it('lands as a straight line with allowMergeCommitsInTasks', async () => {
      const config = { concurrency: { allowMergeCommitsInTasks: true } };
      const project = engineProject(planOf(task(1, { sh })), { config });
      assertSucceeded(await project.run());
      assert.deepEqual([project.show('side'), project.show('1.txt')], ['side', '1.txt']);
      assert.equal(project.git('rev-list', '--merges', 'feature/plan'), '');
    });
  });
});

describe('the feature branch', () => {
  for (const useDedicatedMergeWorktree of [true, false]) {
    it(`ends in plan order, with useDedicatedMergeWorktree ${useDedicatedMergeWorktree}`, async () => {
      const sh = `${afterLanding(2)}\nls .. > "$SIGNALS/worktrees"\necho 1 > 1.txt`;
      // A deletion takes the way through a worktree.
      const deleting = task(3, { sh: 'rm old.txt; echo 3 > 3.txt' });
      const project = engineProject(planOf(task(1, { sh }), late(2, 3), deleting), {
        files: { 'old.txt': '' },
        config: { concurrency: { useDedicatedMergeWorktree } },
      });
      const view = await project.run();
      assert.deepEqual(
        eventsOf(view, 'task.merged').map((e) => e.task_id),
        ['3', '2', '1'],
      );
      assert.deepEqual(
        project.subjects(),
        [1, 2, 3].map((id) => `Task ${id}: Write ${id}`),
      );
      const onBranch = project.git('rev-list', '--reverse', 'main..feature/plan~1').split('\n');
      assert.deepEqual(
        view.tasks.flatMap(({ commits }) => commits),
        onBranch,
      );
      const worktrees = readFileSync(`${project.signals}/worktrees`, 'utf8');
      assert.equal(worktrees.includes('integration'), useDedicatedMergeWorktree);
      assert.equal(project.git('worktree', 'list').split('\n').length, 1);
      assert.equal(project.git('branch', '--list', 'autopilot/*'), '');
      assert.deepEqual([view.savedWork, view.notes], [[], []]);
    });
  }

  it('puts dependencies first', async () => {
    const project = engineProject(planOf(task(1, { needs: 'Task 3' }), late(2, 1), task(3)));
    assertSucceeded(await project.run());
    assert.deepEqual(
      project.subjects(),
      [2, 3, 1].map((id) => `Task ${id}: Write ${id}`),
    );
  });

  const meddling = {
    'holds commits of no task': (project) => {
      const sha = project.git(
        'commit-tree',
        '-p',
        'feature/plan',
        '-m',
        'Mine',
        'feature/plan^{tree}',
      );
      project.git('update-ref', 'refs/heads/feature/plan', sha);
    },
    'has been pushed': (project) => {
      const remote = scratchFolder('remote');
      project.git('init', '-q', '--bare', remote);
      project.git('remote', 'add', 'origin', remote);
      project.git('push', '-q', 'origin', 'feature/plan');
    },
  };
  for (const [reason, meddle] of Object.entries(meddling)) {
    it(`is not rewritten when it ${reason}`, async () => {
      const sh = `${afterLanding(2)}\n${giveSignal('landed')}\n${awaitSignal('go')}\necho 1 > 1.txt`;
      const project = engineProject(planOf(task(1, { sh }), task(2, { needs: 'none' })));
      const handle = await project.start();
      await project.signalled('landed');
      meddle(project);
      const seen = project.git('rev-parse', 'feature/plan');
      project.signal('go');
      const view = await handle.finished;
      assertSucceeded(view);
      project.git('merge-base', '--is-ancestor', seen, 'feature/plan');
      assert.match(view.notes[0], new RegExp(reason));
    });
  }

  it('is never one that exists, and is named for the plan less its date', async () => {
    const project = engineProject(planOf(task(1)));
    project.git('branch', 'feature/plan');
    project.git('branch', 'feature/Plan-2/old');
    assert.equal((await project.run()).branch, 'feature/plan-3');
    assert.equal(project.git('rev-parse', 'feature/plan'), project.git('rev-parse', 'main'));
  });

  it('ticks the landed steps in the committed plan, and commits no other edit to it', async () => {
    const plan = planOf(task(1)).replaceAll('\n', '\r\n');
    const project = engineProject(plan);
    assertSucceeded(await project.run());
    assert.equal(project.show('plan.md'), plan.replace('[ ]', '[x]').trimEnd());
    project.write({ 'plan.md': `${plan}More.\n` });
    assert.equal(
      project.show('plan.md', (await project.run()).branch),
      plan.replace('[ ]', '[x]').trimEnd(),
    );
  });

  it('is not moved under a checkout that has it', async () => {
    const sh = `${giveSignal('started')}\n${awaitSignal('go')}\necho 1 > 1.txt`;
    const project = engineProject(planOf(task(1, { sh })));
    const handle = await project.start();
    await project.signalled('started');
    project.git('switch', '-q', 'feature/plan');
    project.signal('go');
    const view = await handle.finished;
    assert.match(view.halt.message, /feature\/plan is checked out in/);
    assert.deepEqual(
      [statesOf(view), project.git('status', '--porcelain')],
      [{ 1: 'completed' }, ''],
    );
    project.git('switch', '-q', 'main');
    assertSucceeded(await project.resume());
  });
});
