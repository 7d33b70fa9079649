import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { amendRun, proposeAmendment } from '../../../../src/engine/run/operations/amend';
import { mergeRun } from '../../../../src/engine/run/operations/merge';
import { haltedRunOf } from '../../../../src/engine/run/operations/runs';
import { steer } from '../../../../src/engine/run/operations/steer';
import { authorOfLine } from '../../../../src/engine/run/landing/history';
import { taskChanges } from '../../../../src/engine/run/operations/changes';
import {
  afterLanding,
  assertSucceeded,
  awaitSignal,
  eventsOf,
  giveSignal,
  planOf,
  statesOf,
  task,
  taskOf,
} from '../support';
import { agentOf, ask, byTurn, steerable, untilState } from './support';

/** Writes half of its work, and hangs in its first turn. */
const halfway = (id) =>
  task(id, {
    needs: 'none',
    sh: byTurn(
      `echo half >> ${id}.txt; ${giveSignal(id)}; ${awaitSignal('go')}`,
      `echo rest >> ${id}.txt`,
    ),
  });

async function bothHalfway() {
  const project = steerable(planOf(halfway(1), halfway(2)));
  const handle = await project.start();
  await Promise.all([project.signalled('1'), project.signalled('2')]);
  return { project, handle };
}

describe('steering', () => {
  it('redirects one running task and stops another, which can then go on', async () => {
    const { project, handle } = await bothHalfway();
    await assert.rejects(project.send({ kind: 'accept', task: '1' }), /is running/);
    await assert.rejects(project.send({ kind: 'stop', task: '9' }), /has no task 9/);
    await project.send({ kind: 'stop', task: '2' }, { kind: 'tell', task: '1', text: 'Finish' });
    const halted = await handle.finished;
    assert.deepEqual(
      [halted.halt.reason, statesOf(halted)],
      ['waiting', { 1: 'merged', 2: 'interrupted' }],
    );
    assert.equal((await haltedRunOf(project.path('plan.md'))).run, halted.run);
    assertSucceeded(await project.resume({ goOn: ['2'] }));
    assert.deepEqual([project.show('1.txt'), project.show('2.txt')], ['half\nrest', 'half\nrest']);
  });

  it('retries one interrupted task clean, and leaves the other as it is', async () => {
    const { project, handle } = await bothHalfway();
    handle.cancel();
    await handle.finished;
    project.signal('go');
    const halted = await project.steer({ kind: 'retry', task: '1' });
    assert.deepEqual(statesOf(halted), { 1: 'merged', 2: 'interrupted' });
    assert.deepEqual(
      [project.show('1.txt'), project.show('1.txt', halted.savedWork[0].ref)],
      ['half', 'half'],
    );
    assert.equal(taskOf(await project.steer({ kind: 'accept', task: '2' }), 2).partial, true);
  });

  it('saves the work of a running task that is skipped', async () => {
    const { project, handle } = await bothHalfway();
    await project.send({ kind: 'skip', task: '1' });
    project.signal('go');
    const view = await handle.finished;
    assertSucceeded(view);
    assert.deepEqual(
      [project.ticks(), project.show('1.txt', view.savedWork[0].ref)],
      [' x', 'half'],
    );
  });

  it('verifies and lands what the user mended by hand', async () => {
    const project = steerable(planOf(task(1, { sh: 'echo bug > 1.txt' })), {
      planloom: { verify: '! grep -qs bug 1.txt' },
    });
    const { worktree } = taskOf(await project.run(), 1);
    const accept = { kind: 'accept', task: '1' };
    assert.equal(taskOf(await project.steer(accept), 1).errorType, 'verify_failed');
    writeFileSync(join(worktree, '1.txt'), 'mended');
    assertSucceeded(await project.steer(accept));
    assert.equal(project.show('1.txt'), 'mended');
  });

  it('has a landed task add a follow-up commit to a run that had succeeded', async () => {
    const project = steerable(
      planOf(task(1, { sh: 'echo turn $PLANLOOM_TURN >> 1.txt' }), task(2)),
    );
    const { tipSha } = await project.run();
    await assert.rejects(project.send({ kind: 'retry', task: '1' }), /has landed/);
    const view = await project.steer({ kind: 'tell', task: '1', text: 'Add a line' });
    assertSucceeded(view);
    assert.deepEqual(
      [project.show('1.txt'), project.git('rev-parse', 'feature/plan^')],
      ['turn 1\nturn 2', tipSha],
    );
    assert.deepEqual([view.savedWork, view.notes], [[], []]);
    assert.deepEqual(
      (await taskChanges(view, '1')).map(({ path }) => path),
      ['1.txt'],
    );
    assert.equal(await authorOfLine(view, view.tipSha, '1.txt', 2), '1');
    assert.equal(await authorOfLine(view, view.tipSha, 'plan.md', 1), null);
  });

  it('answers and retries a follow-up after a merge has ticked the plan', async () => {
    const sh = byTurn('echo one >> 1.txt', ask('Which?'), 'false');
    const project = steerable(planOf(task(1, { sh })));
    await project.run();
    await mergeRun(project.root);
    await project.steer({ kind: 'tell', task: '1', text: 'Add a line' });
    const answer = [{ kind: 'tell', task: '1', text: 'Any' }];
    const handle = await steer(project.root, undefined, answer, { approve: () => true });
    assert.equal(taskOf(await handle.finished, 1).turn, 3);
    assertSucceeded(await project.steer({ kind: 'retry', task: '1' }));
    assert.equal(project.show('1.txt'), 'one\none');
  });

  it("has a task's agent resolve its conflict, with the other task's intent", async () => {
    const resolve = `grep -q '<<<<<<<' deps.lock; printf '1\\n2\\n' > deps.lock`;
    const second = byTurn(`${afterLanding(1)}; echo 2 | tee 2.txt > deps.lock`, 'true', resolve);
    const project = steerable(
      planOf(task(1, { needs: 'none', name: 'Add the parser' }), task(2, { needs: 'none' })),
      {
        sh: `if [ $PLANLOOM_TASK_ID = 1 ]; then echo 1 | tee 1.txt > deps.lock; else ${second}; fi`,
        files: { 'deps.lock': '0\n' },
      },
    );
    assert.equal((await project.run()).halt.reason, 'conflict');
    await assert.rejects(project.send({ kind: 'accept', task: '2' }), /is not resolved/);
    const tell = { kind: 'tell', task: '2', text: 'Resolve it' };
    assert.match(taskOf(await project.steer(tell), 2).error, /markers are left in deps\.lock/);
    assert.match(project.mark('prompt-2-2'), /conflicts in deps\.lock[^]*Add the parser/);
    assertSucceeded(await project.steer(tell));
    assert.deepEqual([project.show('deps.lock'), project.show('2.txt')], ['1\n2', '2']);
  });

  it('pauses once the task in flight has landed, and amends only what has not started', async () => {
    const project = steerable(planOf(halfway(1), task(2, { needs: 'Task 1' })));
    const handle = await project.start();
    await project.signalled('1');
    await assert.rejects(proposeAmendment(project.root), /Neither the plan nor the config/);
    const edited = [
      task(1, { needs: 'none' }),
      task(2, { needs: 'Task 1', sh: 'echo new > 2.txt' }),
      task(3, { needs: 'Task 2' }),
    ];
    project.write({ 'plan.md': planOf(...edited) });
    const amendment = await proposeAmendment(project.root);
    assert.deepEqual(amendment.changes, ['Task 2 is rewritten.', 'Task 3 is new: Write 3.']);
    assert.match(amendment.ignored[0], /Task 1 is rewritten, but it has started/);
    assert.equal(await amendRun(amendment), null);
    await project.send({ kind: 'pause' });
    project.signal('go');
    const paused = await handle.finished;
    assert.deepEqual(
      [paused.halt.reason, statesOf(paused)],
      ['paused', { 1: 'merged', 2: 'pending', 3: 'pending' }],
    );
    assertSucceeded(await project.resume());
    assert.deepEqual(
      ['1.txt', '2.txt', '3.txt'].map((file) => project.show(file)),
      ['half', 'new', '3'],
    );
  });

  it('retries a started task with its amended text and agent, and never pays for it again', async () => {
    const later = task(2, { needs: 'Task 1' });
    const project = steerable(planOf(halfway(1), later), {
      planloom: { agents: { other: agentOf('echo other > 1.txt') } },
    });
    const handle = await project.start();
    await project.signalled('1');
    const rewritten = task(1, { needs: 'none\n\n**agent:** other' });
    project.write({ 'plan.md': planOf(rewritten, later) });
    const amendment = await proposeAmendment(project.root);
    assert.match(amendment.ignored[0], /goes to other, but it has started\. A retry takes the new/);
    await amendRun(amendment);
    await project.send({ kind: 'retry', task: '1' });
    assertSucceeded(await handle.finished);
    assert.equal(project.show('1.txt'), 'other');

    project.write({ 'plan.md': planOf(rewritten, later, task(3, { needs: 'Task 2' })) });
    const next = await proposeAmendment(project.root);
    assert.deepEqual([next.changes, next.ignored], [['Task 3 is new: Write 3.'], []]);
  });

  it('gives later tasks the files that an amendment includes', async () => {
    const project = steerable(
      planOf(halfway(1), task(2, { needs: 'Task 1', sh: 'cp local 2.txt' })),
      {
        files: { '.gitignore': 'local\n' },
      },
    );
    project.write({ local: 'mine' });
    const handle = await project.start();
    await project.signalled('1');
    project.configure({ planloom: { worktrees: { include: ['local'] } } });
    await amendRun(await proposeAmendment(project.root));
    project.signal('go');
    assertSucceeded(await handle.finished);
    assert.equal(project.show('2.txt'), 'mine');
  });

  it('keeps to the chosen tasks across a pause', async () => {
    const later = [2, 3].map((id) => task(id, { needs: 'Task 1' }));
    const project = steerable(planOf(halfway(1), ...later));
    const handle = await project.start({ only: ['2'] });
    await project.signalled('1');
    await project.send({ kind: 'pause' });
    project.signal('go');
    await handle.finished;
    assert.deepEqual(statesOf(await project.resume()), { 1: 'merged', 2: 'merged', 3: 'pending' });
  });

  it('widens no cap without an approval', async () => {
    const project = steerable(planOf(task(1, { sh: 'false' })), { budgets: { perRunUSD: 1 } });
    const halted = await project.run();
    const logged = eventsOf(halted).length;
    project.configure({ budgets: { perRunUSD: 100 } });
    await assert.rejects(project.send({ kind: 'retry', task: '1' }), /was not approved/);
    assert.equal(eventsOf(halted).length, logged);
  });

  it('runs a range of tasks and what they need, and the rest at a resume', async () => {
    const needs = ['none', 'none', 'Task 1', 'none', 'none'];
    const project = steerable(planOf(...needs.map((need, at) => task(at + 1, { needs: need }))));
    await assert.rejects(project.start({ only: ['3-9'] }), /no task or range of tasks "3-9"/);
    const handle = await project.start({ only: ['3-4'] });
    await untilState(handle, 3, 'merged');
    const paused = await handle.finished;
    assert.deepEqual(
      [paused.halt.reason, Object.values(statesOf(paused))],
      ['paused', ['merged', 'pending', 'merged', 'merged', 'pending']],
    );
    assertSucceeded(await project.resume());
  });

  it('promises no pause when the named tasks need all the others', async () => {
    const project = steerable(planOf(task(1, { needs: 'none' }), task(2, { needs: 'Task 1' })));
    const view = await (await project.start({ only: ['2'] })).finished;
    assertSucceeded(view);
    assert.equal(view.spec.only, undefined);
  });
});
