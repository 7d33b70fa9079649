import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { amendRun } from '../../../../src/engine';
import { addProposedTasks } from '../../../../src/engine/run/operations/amend';
import { propose } from '../../../../src/engine/run/operations/propose';
import { describeProposal } from '../../../../src/engine/run/view/describe-proposal';
import { until } from '../../../support/until';
import { say, steerable } from '../conversation/support';
import {
  assertSucceeded,
  awaitSignal,
  eventsOf,
  giveSignal,
  planOf,
  statesOf,
  task,
  taskOf,
} from '../support';

const NONE = { needs: 'none' };
const withCheck = (command) => `\n\n**check:** \`${command}\``;
const group = (more = '') => [
  task(1, { needs: `none\n\n**lands_with:** Task 2${more}` }),
  task(2, { needs: 'Task 1' }),
];
const planIn = (project) => readFileSync(project.path('plan.md'), 'utf8');

/** Edits the plan and approves that. It gives the run, and what the user was told would change. */
async function amend(project, edit) {
  project.write({ 'plan.md': edit(planIn(project)) });
  let changes;
  const approve = (_, told) => Boolean((changes = told.changes));
  return { view: await amendRun({ cwd: project.root, approve }), changes };
}

describe('tasks that land together', () => {
  it('are chosen together by `only`, and are checked once on a broken base', async () => {
    const project = steerable(planOf(...group(), task(3, NONE)), {
      planloom: { verify: 'test -e "$SIGNALS/fixed"' },
    });
    const halted = await project.run({ only: ['1'] });
    assert.deepEqual([halted.halt.reason, eventsOf(halted, 'task.failed').length], ['base', 1]);
    project.signal('fixed');
    assert.deepEqual(statesOf(await project.resume()), { 1: 'merged', 2: 'merged', 3: 'pending' });
  });

  it("land when the user overrules the first one's check", async () => {
    const project = steerable(planOf(...group(withCheck('false'))));
    assert.equal(taskOf(await project.run(), 2).errorType, 'check_failed');
    const view = await project.steer({ kind: 'accept', task: '2' });
    assertSucceeded(view);
    assert.deepEqual(taskOf(view, 1).overruled, ['own']);
  });
});

describe("an amendment to a task's own check", () => {
  it('applies to work that is being checked, and says so', async () => {
    const old = `${giveSignal('checking')}; ${awaitSignal('amended')}`;
    const project = steerable(planOf(task(1, { needs: `none${withCheck(old)}` })));
    const running = project.run();
    await until('the check to start', () => project.hasMark('checking'));
    const { changes } = await amend(project, (plan) => plan.replace(old, 'false'));
    project.signal('amended');
    assert.equal(taskOf(await running, 1).errorType, 'check_failed');
    assert.deepEqual(changes, ['Task 1 must pass `false`.']);
  });

  it('gives a task that has landed no command that the user was not shown', async () => {
    const sh = 'echo $PLANLOOM_TURN >> 1.txt';
    const project = steerable(planOf(task(1, { needs: `none${withCheck('test -n one')}`, sh })));
    await project.run();
    await amend(project, (plan) => plan.replace('test -n one', giveSignal('unapproved')));
    assertSucceeded(await project.steer({ kind: 'tell', task: '1', text: 'More' }));
    assert.ok(!project.hasMark('unapproved'));
  });
});

describe('proposed tasks', () => {
  it('stay apart if they share a name, and follow their author in a renumbered plan', async () => {
    const proposes = (id) =>
      `touch ${id}.txt; ${say({ task_status: 'done', new_tasks: [{ name: 'Add tests', text: `For ${id}` }] })}`;
    const project = steerable(planOf(task(1, NONE), task(2, { needs: 'Task 1' })), {
      sh: `if [ $PLANLOOM_TASK_ID = 1 ]; then ${proposes(1)}; else ${proposes(2)}; fi`,
    });
    await project.run();
    await amend(project, (plan) => plan.replace('Task 2:', 'Task 5:'));
    assert.deepEqual(await addProposedTasks(project.root), [
      'Add tests',
      'Add tests (from Task 2)',
    ]);
    assert.match(planIn(project), /\(from Task 2\)\s+\*\*depends_on:\*\* Task 5\s+For 2/);
  });
});

describe('a dependency that an agent has named', () => {
  const blocked = say({ task_status: 'blocked', needs: ['2'], message: 'I need it' });
  /** A command on a paused run starts only Task 1, so Task 2 stays pending. */
  async function waiting() {
    const project = steerable(planOf(task(1, NONE), task(2, NONE), task(7, NONE)), {
      sh: `if [ $PLANLOOM_TASK_ID.$PLANLOOM_TURN = 1.1 ]; then ${blocked}; else touch $PLANLOOM_TASK_ID.txt; fi`,
    });
    await project.run({ only: ['7'] });
    const view = await project.steer({ kind: 'tell', task: '1', text: 'Start' });
    assert.deepEqual([taskOf(view, 1).learnedNeeds, taskOf(view, 2).state], [['2'], 'pending']);
    return project;
  }

  it('stays the same task when an amendment gives its number to another', async () => {
    const { view } = await amend(await waiting(), (plan) =>
      plan.replace('### Task 2:', `${task(9, NONE).replace('Task 9:', 'Task 2:')}\n### Task 3:`),
    );
    assertSucceeded(view);
    assert.equal(taskOf(view, taskOf(view, 1).learnedNeeds[0]).name, 'Write 2');
  });

  it('is reported to the agent as skipped when an amendment removes it', async () => {
    const project = await waiting();
    assertSucceeded((await amend(project, () => planOf(task(1, NONE), task(7, NONE)))).view);
    assert.match(project.mark('prompt-1-2'), /Task 2, .*no longer in the plan.* was skipped/);
  });
});

describe('a cap on each agent under repair', () => {
  it('is shown at the gate as starting again with each retry', async () => {
    const project = steerable(planOf(task(1)), {
      planloom: { repair: true },
      budgets: { perSubagentUSD: 5 },
    });
    const cost = describeProposal(await propose(project.path('plan.md'), {})).find(
      ({ label }) => label === 'Cost',
    );
    assert.match(cost.lines.join(' '), /capped at \$5.00. That cap starts again with each retry/);
  });
});
