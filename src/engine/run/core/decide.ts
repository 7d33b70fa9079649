import { tasksLabel } from '../../base/words';
import { HUMAN } from '../../plan/graph/graph-task';
import { isInFlight, record, type Action, type Activity } from './activity';
import { budgetHalt, coverOverrun, releaseReservation } from './budget';
import { isCommanded, obeyCommand } from './commands';
import type { EventOf } from './events';
import {
  advanceMerge,
  advanceQueue,
  askToRebase,
  dropStale,
  earlyBaseChanged,
  enqueue,
  isIdle,
} from './landing-queue';
import { afterCollecting } from './outcomes';
import { followVerdict, isReviewDue, startReview } from './reviews';
import { mayStart, prepareAhead, startTurn } from './starts';
import { taskIn, type RunState } from './state';
import { hasJob, hasLanded, problemOf, type TaskProblem } from './task';

type Rule = (state: RunState, activity: Activity) => Action | null;

/** The rules are tried in order, and the first that returns an action wins. */
const ALWAYS: Rule[] = [adoptJobs, keepAccounts, obeyCommand, dropStale, respondToProblems];
const WHILE_RUNNING: Rule[] = [
  collectAccepted,
  wake,
  followVerdict,
  advanceQueue,
  enqueue,
  startReview,
  startTurn,
  prepareAhead,
  conclude,
];
const WHILE_MERGING: Rule[] = [dropStale, advanceQueue, advanceMerge];

/** Returns the one thing to do next, or null to wait for the work in flight. */
export function decide(state: RunState, activity: Activity): Action | null {
  const firstOf = (rules: Rule[]) =>
    rules.reduce<Action | null>((action, rule) => action ?? rule(state, activity), null);
  if (activity.merge) return firstOf(WHILE_MERGING);
  if (state.outcome) return null;
  return firstOf(ALWAYS) ?? (state.halt ? windDown(state, activity) : firstOf(WHILE_RUNNING));
}

const halt = (reason: EventOf<'run.halting'>['reason'], message: string) =>
  record({ event: 'run.halting', reason, message });

/** Follows the agents that an earlier engine left running. */
function adoptJobs(state: RunState, { working, error }: Activity): Action | null {
  const task = error === null && state.agenda.first('withJob', (t) => !working.has(t.task.id));
  return task ? { kind: 'adopt', task } : null;
}

function keepAccounts(state: RunState, activity: Activity): Action | null {
  for (const [id, { costUSD }] of activity.working) {
    const task = taskIn(state, id);
    const event = hasJob(task) && coverOverrun(state, task, costUSD ?? 0);
    if (event) return record(event);
  }
  const over = state.agenda.first('reserved', (task) => {
    const isWanted = !state.halt && (task.phase.kind === 'ready' || isReviewDue(state, task));
    return !hasJob(task) && (task.reservation?.used || !isWanted);
  });
  return over ? record(releaseReservation(over)) : null;
}

/** Turns a cancellation, a failure, an overrun or a conflict into a further turn or a halt. */
function respondToProblems(state: RunState, activity: Activity): Action | null {
  if (state.halt && state.halt.reason !== 'conflict') return null;
  if (activity.error !== null) return halt('error', activity.error);
  if (activity.cancelled) return halt('cancelled', 'The run was cancelled.');
  const { retries, keepGoing } = state.spec.config.planloom;
  let hasConflict = false;
  for (const task of state.agenda.tasks('needsAttention')) {
    const task_id = task.task.id;
    if (task.overBudget) return halt('budget', `Task ${task_id} does not fit the run's budget.`);
    // A command in the inbox may be about to deal with it.
    if (isCommanded(state, activity, task)) continue;
    if (problemOf(task, 'conflict')) {
      if (earlyBaseChanged(state, task)) return record(askToRebase(task));
      if (!state.halt) return halt('conflict', `Task ${task_id} conflicts with what has landed.`);
      hasConflict = true;
    } else if (problemOf(task, 'failure')?.carry && task.retriesUsed < retries) {
      return record({ event: 'task.reset', task_id, reason: 'retry' });
    } else if (!keepGoing) return halt('failure', `Task ${task_id} failed.`);
  }
  return state.halt && !hasConflict ? record({ event: 'run.halt_lifted' }) : null;
}

function windDown(state: RunState, { working, queue }: Activity): Action | null {
  if (working.size + queue.length === 0) return { kind: 'finish', outcome: 'halted' };
  // After a conflict, the running agents finish while the user looks at it.
  if (state.halt?.reason === 'conflict') return null;
  const [id] = [...working].find(([, step]) => !step.interrupted) ?? [];
  return id === undefined ? null : { kind: 'interrupt', task: taskIn(state, id) };
}

function collectAccepted(state: RunState, activity: Activity): Action | null {
  const task = state.agenda.first('accepted', (accepted) => !isInFlight(activity, accepted));
  if (!task) return null;
  if (task.task.agent !== HUMAN) return { kind: 'accept', task };
  const { run, tipSha: tip } = state;
  const nothing = { base: tip, tip, commits: [], hasMerges: false, changed: [], missing: [] };
  return record(afterCollecting(run, task, nothing, { actual_cost_usd: task.attemptUSD }));
}

/** Ends a wait whose time has come, and begins the wait for a manual task. */
function wake(state: RunState, { now }: Activity): Action | null {
  const due = state.agenda.first(
    'timed',
    (task) => Date.parse(problemOf(task, 'wait')?.until ?? '') <= now,
  );
  if (due) return record({ event: 'task.woken', task_id: due.task.id });
  const manual = state.agenda.first('manual', (task) => mayStart(state, task))?.task;
  if (!manual) return null;
  return record({
    event: 'task.waiting',
    task_id: manual.id,
    reason: 'manual',
    message: manual.name,
  });
}

/** Ends the run once nothing is in flight and nothing more can start. */
function conclude(state: RunState, activity: Activity): Action | null {
  const { agenda } = state;
  // A queue that is idle is waiting for a review that the budget has no room for.
  if (activity.working.size > 0 || !activity.queue.every(isIdle)) return null;
  const left = [...state.tasks.values()].filter((task) => !hasLanded(task));
  if (left.length === 0) return { kind: 'finish', outcome: 'succeeded' };
  const unfunded =
    agenda.first('checking', (task) => isReviewDue(state, task)) ??
    agenda.first('ready', (task) => mayStart(state, task));
  if (unfunded) return record(budgetHalt(state, unfunded));
  if (agenda.first('timed') && !state.pausing) return null;
  const heldBy = (...kinds: TaskProblem['kind'][]) =>
    left.flatMap((task) => (kinds.some((kind) => problemOf(task, kind)) ? task.task.id : []));
  const failed = heldBy('failure');
  if (failed.length > 0)
    return halt('failure', `${failed.length > 1 ? 'Tasks' : 'Task'} ${failed.join(', ')} failed.`);
  if (left.some((task) => problemOf(task, 'interrupted')?.byUser === false)) {
    return halt('failure', 'Interrupted tasks are waiting to be confirmed.');
  }
  const waiting = heldBy('wait', 'interrupted');
  if (waiting.length === 0 || state.pausing) return halt('paused', 'The run is paused.');
  return halt(
    'waiting',
    `${tasksLabel(waiting)} ${waiting.length > 1 ? 'wait' : 'waits'} for you.`,
  );
}
