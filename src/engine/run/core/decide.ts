import { tasksLabel } from '../../base/words';
import { isInFlight, record, type Action, type Activity } from './activity';
import { budgetHalt, coverOverrun, release } from './budget';
import type { EventOf } from './events';
import { advanceQueue, dropStale, earlyBaseChanged, isAtRest } from './landing-queue';
import { AFTER_REBASE } from './messages';
import { prepareAhead } from './prepare';
import { followVerdict, isReviewDue, startReview } from './reviews';
import { mayStart, startTurn } from './starts';
import { hasLanded, taskIn, type RunState, type TaskState } from './state';
import { commandedTask, obey } from './steering';
import { hasJob } from './task-state';

type Step = (state: RunState, activity: Activity) => Action | null;

/** In order of precedence. */
const ALWAYS: Step[] = [adopt, account, obey, dropStale, react];
const WHILE_RUNNING: Step[] = [
  accept,
  wake,
  followVerdict,
  advanceQueue,
  startReview,
  startTurn,
  prepareAhead,
  conclude,
];

/** The one next thing to do, or null to wait for the work in flight. */
export function decide(state: RunState, activity: Activity): Action | null {
  if (state.outcome) return null;
  const firstOf = (steps: Step[]) =>
    steps.reduce<Action | null>((action, step) => action ?? step(state, activity), null);
  return firstOf(ALWAYS) ?? (state.halt ? windDown(state, activity) : firstOf(WHILE_RUNNING));
}

const halt = (reason: EventOf<'run.halting'>['reason'], message: string) =>
  record({ event: 'run.halting', reason, message });
const isBusy = ({ working, queue }: Activity) => working.size > 0 || queue.length > 0;
const idsOf = (tasks: TaskState[]) => tasks.map(({ task }) => task.id);

function adopt(state: RunState, { working, error }: Activity): Action | null {
  const task = error === null && state.agenda.first('withJob', (t) => !working.has(t.task.id));
  return task ? { kind: 'adopt', task } : null;
}

function account(state: RunState, activity: Activity): Action | null {
  for (const [id, { costUSD }] of activity.working) {
    const task = taskIn(state, id);
    const event = hasJob(task) && coverOverrun(state, task, costUSD ?? 0);
    if (event) return record(event);
  }
  const over = state.agenda.first('reserved', (task) => {
    const isWanted = !state.halt && (task.status === 'pending' || isReviewDue(state, task));
    return !hasJob(task) && (task.reservation?.used || !isWanted);
  });
  return over ? record(release(over)) : null;
}

/** Turns a cancel, a failure, an overrun or a conflict into a further turn or a halt. */
function react(state: RunState, activity: Activity): Action | null {
  if (state.halt && state.halt.reason !== 'conflict') return null;
  if (activity.error !== null) return halt('error', activity.error);
  if (activity.cancelled) return halt('cancelled', 'The run was cancelled.');
  const { retries, keepGoing } = state.spec.config.planloom;
  let hasConflict = false;
  for (const task of state.agenda.tasks('needsAttention')) {
    const { failure } = task;
    const task_id = task.task.id;
    if (task.overBudget) return halt('budget', `Task ${task_id} does not fit the run's budget.`);
    // The user may be about to deal with it.
    if (task === commandedTask(state, activity)) continue;
    if (task.status === 'conflict' && earlyBaseChanged(state, task)) {
      return record({ event: 'task.told', task_id, cause: 'rebase', message: AFTER_REBASE });
    }
    hasConflict ||= task.status === 'conflict';
    if (hasConflict && !state.halt)
      return halt('conflict', `Task ${task_id} conflicts with what has landed.`);
    if (!failure || failure.seen) continue;
    if (failure.carry && task.retriesUsed < retries) {
      return record({ event: 'task.reset', task_id, reason: 'retry' });
    }
    if (!keepGoing) return halt('failure', `Task ${task_id} failed.`);
  }
  return state.halt && !hasConflict ? record({ event: 'run.halt_lifted' }) : null;
}

function windDown(state: RunState, activity: Activity): Action | null {
  if (!isBusy(activity)) return { kind: 'finish', outcome: 'halted' };
  // A conflict lets the agents in flight finish while the user reviews.
  if (state.halt?.reason === 'conflict') return null;
  const [id] = [...activity.working].find(([, work]) => !work.interrupted) ?? [];
  return id === undefined ? null : { kind: 'interrupt', task: taskIn(state, id) };
}

function accept(state: RunState, activity: Activity): Action | null {
  const task = state.agenda.first('accepted', (accepted) => !isInFlight(activity, accepted));
  return task ? { kind: 'accept', task } : null;
}

/** Ends a wait whose time has come, and begins the wait for a manual task. */
function wake(state: RunState, { now }: Activity): Action | null {
  const isDue = ({ waiting, accepted }: TaskState) =>
    !accepted && Date.parse(waiting?.until ?? '') <= now;
  const due = state.agenda.first('timed', isDue);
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

function conclude(state: RunState, activity: Activity): Action | null {
  const { agenda } = state;
  // A queue at rest waits for a review that the budget has no room for.
  if (activity.working.size > 0 || !activity.queue.every(isAtRest)) return null;
  const left = [...state.tasks.values()].filter((task) => !hasLanded(task));
  if (left.length === 0) return { kind: 'finish', outcome: 'succeeded' };
  const unfunded =
    agenda.first('completed', (task) => isReviewDue(state, task)) ??
    agenda.first('ready', (task) => mayStart(state, task));
  if (unfunded) return record(budgetHalt(state, unfunded));
  if (agenda.first('timed') && !state.pausing) return null;

  const failed = idsOf(left.filter(({ failure }) => failure));
  if (failed.length > 0) {
    return halt('failure', `${failed.length > 1 ? 'Tasks' : 'Task'} ${failed.join(', ')} failed.`);
  }
  if (left.some(({ status, stopped }) => status === 'interrupted' && !stopped)) {
    return halt('failure', 'Interrupted tasks are waiting to be confirmed.');
  }
  const waiting = idsOf(
    left.filter(({ status }) => status === 'waiting' || status === 'interrupted'),
  );
  if (waiting.length === 0 || state.pausing) return halt('paused', 'The run is paused.');
  return halt(
    'waiting',
    `${tasksLabel(waiting)} ${waiting.length > 1 ? 'wait' : 'waits'} for you.`,
  );
}
