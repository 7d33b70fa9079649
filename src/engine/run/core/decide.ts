import { tasksLabel } from '../../base/words';
import { HUMAN } from '../../plan/graph/graph-task';
import { isInFlight, record, type Action, type Activity } from './activity';
import { budgetHalt, canAffordFinalReview, coverOverrun, releaseReservation } from './budget';
import { isCommanded, obeyCommand } from './commands';
import type { EventOf } from './events';
import {
  advanceMerge,
  advanceQueue,
  askToRebase,
  dropStale,
  earlyBaseChanged,
  enqueue,
  enqueueBase,
  isIdle,
} from './landing-queue';
import { afterCollecting } from './outcomes';
import { repairFor, stopWaiting } from './repair';
import {
  followFinalReview,
  followVerdict,
  isFinalReviewDue,
  isLimited,
  isReviewDue,
  startReview,
} from './reviews';
import { firstStartable, mayStart, prepareAhead, startTurn } from './starts';
import { taskIn, type RunState } from './state';
import { hasJob, hasLanded, problemOf, type TaskProblem, type TaskState } from './task';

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
  followFinalReview,
  startTurn,
  enqueueBase,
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
  const action = firstOf(ALWAYS) ?? (state.halt && windDown(state, activity));
  // The final review may spend all the remaining budget, so nothing else runs at the same time.
  return action ?? (state.halt || activity.finalReview ? null : firstOf(WHILE_RUNNING));
}

const halt = (reason: EventOf<'run.halting'>['reason'], message: string) =>
  record({ event: 'run.halting', reason, message });

/** Reattaches to the agents that an earlier engine process left running. */
function adoptJobs(state: RunState, { working, error, finalReview }: Activity): Action | null {
  if (error === null && state.finalReview.isRunning && !finalReview)
    return { kind: 'final-review' };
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
  const { repair, keepGoing } = state.spec.config.planloom;
  let hasConflict = false;
  for (const task of state.agenda.tasks('needsAttention')) {
    const task_id = task.task.id;
    if (task.overBudget) return halt('budget', `Task ${task_id} does not fit the run's budget.`);
    // A command in the inbox may be about to deal with it.
    if (isCommanded(state, activity, task) || task.phase.kind !== 'held') continue;
    const [conflict, failure] = [problemOf(task, 'conflict'), problemOf(task, 'failure')];
    const isOurDoing = conflict && !conflict.rejection && !repair && earlyBaseChanged(state, task);
    const event = isOurDoing ? askToRebase(task) : repairFor(state, task);
    if (event && !activity.working.has(event.task_id)) return record(event);
    hasConflict ||= conflict !== null;
    if (event || repair) continue;
    if (conflict && !state.halt) return haltFor([task]);
    if (failure && !failure.seen && !keepGoing) return haltFor([task]);
  }
  return state.halt && !hasConflict ? record({ event: 'run.halt_lifted' }) : null;
}

/** Halts for tasks that have failed or conflict, and that nothing will repair. */
function haltFor(tasks: TaskState[]): Action {
  const failed = tasks.filter((task) => problemOf(task, 'failure'));
  if (failed.length === 0)
    return halt('conflict', `Task ${tasks[0]?.task.id} conflicts with what has landed.`);
  const which = `${failed.length > 1 ? 'Tasks' : 'Task'} ${failed.map(({ task }) => task.id).join(', ')}`;
  return failed.every((task) => problemOf(task, 'failure')?.baseFails)
    ? halt(
        'base',
        `The base is broken: verify fails on it, with or without ${which}. Fix it on the run's branch, or change verify, and resume.`,
      )
    : halt('failure', `${which} failed.`);
}

function windDown(state: RunState, { working, queue, finalReview }: Activity): Action | null {
  const steps = finalReview ? [finalReview] : [...working.values()];
  if (steps.length + queue.length === 0) return { kind: 'finish', outcome: 'halted' };
  // After a conflict, the running agents finish while the user looks at it.
  if (state.halt?.reason === 'conflict' && !finalReview) return null;
  const step = steps.find(({ interrupted }) => !interrupted);
  return step ? { kind: 'interrupt', step } : null;
}

function collectAccepted(state: RunState, activity: Activity): Action | null {
  const task = state.agenda.first('accepted', (accepted) => !isInFlight(activity, accepted));
  if (!task) return null;
  if (task.task.agent !== HUMAN) return { kind: 'accept', task };
  const { run, tipSha: tip } = state;
  const nothing = { base: tip, tip, commits: [], hasMerges: false, changed: [], missing: [] };
  return record(afterCollecting(run, task, nothing, { actual_cost_usd: task.attemptUSD }));
}

/** Wakes a task whose timed wait has expired, or marks a manual task as waiting for a person. */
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
  const [head] = activity.queue;
  // The check of the base is no reason to keep a run open once no task can use its result.
  if (activity.working.size === 0 && activity.queue.length === 1 && head?.tasks.length === 0)
    return head.dropped || head.leaving ? null : { kind: 'drop', candidate: head };
  // A queue that is idle is waiting for a review that the budget has no room for.
  if (activity.working.size > 0 || !activity.queue.every(isIdle)) return null;
  const left = [...state.tasks.values()].filter((task) => !hasLanded(task));
  if (left.length === 0) {
    if (!isFinalReviewDue(state)) return { kind: 'finish', outcome: 'succeeded' };
    if (Date.parse(state.finalReview.until ?? '') > activity.now)
      return state.pausing ? halt('paused', 'The run is paused.') : null;
    return canAffordFinalReview(state)
      ? { kind: 'final-review' }
      : halt('budget', "The final review does not fit the run's budget.");
  }
  const isUnfunded = (task: TaskState) =>
    isReviewDue(state, task) && !isLimited(state, state.spec.config.planloom.review?.agent);
  const unfunded = agenda.first('checking', isUnfunded) ?? firstStartable(state, activity);
  if (unfunded) return record(budgetHalt(state, unfunded));
  if (agenda.first('timed') && !state.pausing) return null;
  const retry = stopWaiting(state);
  if (retry) return record(retry);
  const heldBy = (...kinds: TaskProblem['kind'][]) =>
    left.filter((task) => kinds.some((kind) => problemOf(task, kind)));
  const stuck = heldBy('failure', 'conflict');
  if (stuck.length > 0) return haltFor(stuck);
  if (left.some((task) => problemOf(task, 'interrupted')?.byUser === false)) {
    return halt('failure', 'Interrupted tasks are waiting to be confirmed.');
  }
  const waiting = heldBy('wait', 'interrupted').map(({ task }) => task.id);
  if (waiting.length === 0 || state.pausing) return halt('paused', 'The run is paused.');
  return halt(
    'waiting',
    `${tasksLabel(waiting)} ${waiting.length > 1 ? 'wait' : 'waits'} for you.`,
  );
}
