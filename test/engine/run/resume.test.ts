import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { proposeResume, resumeRun } from '../../../src/engine/run/operations/resume';
import { writeFiles } from '../../support/repo';
import { withEnoughTime } from '../../support/until';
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

const failsUntilMended = (id, needs = undefined) =>
  task(id, { needs, sh: `echo ${id} > ${id}.txt\ntest -e "$SIGNALS/mended"` });

describe('a halted run', () => {
  async function cancelledMidTask() {
    const sh = `echo half >> 1.txt\n${giveSignal('started')}\n${awaitSignal('go')}\necho whole >> 1.txt`;
    const project = engineProject(planOf(task(1, { sh }), task(2)));
    const handle = await project.start();
    await project.signalled('started');
    handle.cancel();
    const view = await handle.finished;
    assert.deepEqual(
      [view.halt.reason, statesOf(view)],
      ['cancelled', { 1: 'interrupted', 2: 'pending' }],
    );
    project.signal('go');
    return { ...project, view };
  }

  it('refuses to resume, and changes nothing, until each interrupted task is confirmed', async () => {
    const project = await cancelledMidTask();
    const before = eventsOf(project.view);
    await assert.rejects(project.resume(), /--confirm-interrupted-tasks 1/);
    await assert.rejects(project.resume({ confirmInterrupted: ['1', '9'] }), /has no task 9/);
    await assert.rejects(
      project.resume({ confirmInterrupted: ['1'], retry: ['2'] }),
      /nothing to retry/,
    );
    assert.deepEqual(eventsOf(project.view), before);

    const view = await project.resume({ confirmInterrupted: ['1'] });
    assertSucceeded(view);
    assert.equal(project.show('1.txt'), 'half\nwhole');
    assert.equal(project.show('1.txt', view.savedWork[0].ref), 'half');
    await assert.rejects(project.resume(), /has succeeded/);
  });

  it('lands what an interrupted task left, with keepPartial', async () => {
    const project = await cancelledMidTask();
    assertSucceeded(await project.resume({ confirmInterrupted: ['1'], keepPartial: true }));
    assert.equal(project.show('1.txt'), 'half');
  });

  it('lands what its user finished by hand in the worktree, if that passes verify', async () => {
    const project = await cancelledMidTask();
    writeFiles(taskOf(project.view, 1).worktree, { '1.txt': 'by hand' });
    project.configure({ planloom: { verify: 'grep hand 1.txt' } });
    assertSucceeded(await project.resume({ confirmInterrupted: ['1'], keepPartial: true }));
    assert.equal(project.show('1.txt'), 'by hand');
  });

  it('stops the agents in flight at a failure, and keeps their worktrees', async () => {
    const waits = task(1, {
      needs: 'none',
      sh: `echo 1 > 1.txt\n${giveSignal('1')}\n${awaitSignal('never')}`,
    });
    const view = await engineProject(
      planOf(waits, task(2, { sh: `${awaitSignal('1')}\nexit 1` })),
    ).run();
    assert.deepEqual(statesOf(view), { 1: 'interrupted', 2: 'failed' });
    assert.ok(existsSync(join(taskOf(view, 1).worktree, '1.txt')));
    assert.match(readFileSync(view.report, 'utf8'), /--retry 2 --confirm-interrupted-tasks 1/);
  });

  const merges =
    'git switch -qc side; git commit -qm Side --allow-empty; git switch -q -; git merge -q --no-ff -m Merge side';
  for (const [event, trouble] of [
    ['task.failed', 'exit 1'],
    ['task.timeout', awaitSignal('never')],
    ['task.merge_aborted', merges],
  ]) {
    it(`runs a task again after ${event} only when asked`, async () => {
      const sh = `echo 1 > 1.txt\n[ -e "$SIGNALS/mended" ] || { ${trouble}; }`;
      const { project, view } = await withEnoughTime(1000, async (perSubagentTimeoutMs) => {
        const concurrency = event === 'task.timeout' ? { perSubagentTimeoutMs } : {};
        const project = engineProject(planOf(task(1, { sh }), task(2)), {
          config: { concurrency },
        });
        const view = await project.run();
        return taskOf(view, 2).errorType !== 'timeout' && { project, view };
      });
      assert.equal(eventsOf(view, event).length, 1);
      project.signal('mended');
      project.configure({});
      const unasked = await project.resume();
      assert.deepEqual([unasked.status, taskOf(unasked, 1).attempt], ['halted', 1]);
      assertSucceeded(await project.resume({ retry: ['1'] }));
    });
  }

  it('first finishes, with keepGoing, all that does not depend on the failure', async () => {
    const afterFailure = `until grep -qs task.failed "$STATE"/*/events.ndjson; do sleep 0.05; done`;
    const slow = task(3, { sh: `${afterFailure}\necho 3 > 3.txt` });
    const tasks = [
      failsUntilMended(1),
      task(2, { needs: 'Task 1' }),
      slow,
      task(4, { needs: 'Task 3' }),
    ];
    const view = await engineProject(planOf(...tasks)).run({ keepGoing: true });
    assert.deepEqual(statesOf(view), { 1: 'failed', 2: 'pending', 3: 'merged', 4: 'merged' });
  });

  describe('whose branch the user has changed', () => {
    async function haltedAfterOne() {
      const project = engineProject(planOf(task(1), failsUntilMended(2)));
      await project.run();
      project.signal('mended');
      return project;
    }
    const onBranch = (project, change) => {
      project.git('switch', '-q', 'feature/plan');
      change();
      project.git('switch', '-q', 'main');
    };

    it('keeps a commit that was added', async () => {
      const project = await haltedAfterOne();
      onBranch(project, () => project.commit({ 'mine.txt': 'mine' }, 'Mine'));
      assertSucceeded(await project.resume({ retry: ['2'] }));
      assert.deepEqual(project.subjects(), ['Task 1: Write 1', 'Mine', 'Task 2: Write 2']);
    });

    it('accepts a commit that was reworded', async () => {
      const project = await haltedAfterOne();
      onBranch(project, () => project.git('commit', '-q', '--amend', '-m', 'Reworded'));
      assertSucceeded(await project.resume({ retry: ['2'] }));
      assert.deepEqual(project.subjects(), ['Reworded', 'Task 2: Write 2']);
    });

    it('makes it again when it was deleted', async () => {
      const project = await haltedAfterOne();
      project.git('branch', '-D', 'feature/plan');
      assertSucceeded(await project.resume({ retry: ['2'] }));
      assert.deepEqual(project.subjects(), ['Task 1: Write 1', 'Task 2: Write 2']);
    });

    it('skips a failed task that the user did there and ticked, and saves its attempt', async () => {
      const project = await haltedAfterOne();
      onBranch(project, () => project.commit({ '2.txt': 'by hand' }, 'Mine'));
      project.write({ 'plan.md': planOf(task(1), failsUntilMended(2).replace('[ ]', '[x]')) });
      const view = await project.resume();
      assertSucceeded(view);
      assert.deepEqual([statesOf(view)[2], project.show('2.txt')], ['skipped', 'by hand']);
      assert.equal(project.show('2.txt', view.savedWork[0].ref), '2');
    });

    it('refuses when landed work is no longer on it', async () => {
      const project = await haltedAfterOne();
      project.git('branch', '--force', 'feature/plan', 'main');
      await assert.rejects(
        project.resume({ retry: ['2'] }),
        /no longer holds all.*git branch --force/,
      );
    });
  });

  describe('whose plan has changed', () => {
    const broken = task(3, { sh: `${afterLanding(2)}\nexit 1` });

    it('knows landed tasks by id and text, and shows those that no longer match', async () => {
      const project = engineProject(planOf(task(1), task(2), broken));
      await project.run();
      assert.equal((await proposeResume(project.root)).changed, null);
      const ticked = task(1, { needs: 'none' }).replace('[ ]', '[x]');
      const rewritten = task(2, { sh: 'echo again >> 2.txt' });
      project.write({ 'plan.md': planOf(task(0), ticked, rewritten, task(3)) });
      const { mismatched, failed, changed } = await proposeResume(project.root);
      assert.deepEqual([mismatched, failed, changed.spec.branch], [['2'], [], 'feature/plan']);

      const view = await project.resume();
      assertSucceeded(view);
      assert.deepEqual(
        view.tasks.map(({ attempt }) => attempt),
        [1, 1, 2, 2],
      );
      assert.equal(project.show('2.txt'), '2\nagain');
    });

    it('runs nothing that was not approved', async () => {
      const project = engineProject(planOf(task(1), task(2), broken));
      await project.run();
      const unchanged = await proposeResume(project.root);
      project.write({ 'plan.md': planOf(task(1), task(2), task(3)) });
      await assert.rejects(resumeRun(unchanged, { retry: ['3'] }), /The plan has changed/);
      const changed = await proposeResume(project.root);
      project.configure({ planloom: { setup: 'true' } });
      await assert.rejects(resumeRun(changed), /The config has changed/);
    });

    it('saves the work of a task that was dropped', async () => {
      const project = engineProject(planOf(task(1), failsUntilMended(2)));
      await project.run();
      project.write({ 'plan.md': planOf(task(1)) });
      const view = await project.resume();
      assertSucceeded(view);
      assert.equal(project.show('2.txt', view.savedWork[0].ref), '2');
    });
  });
});
