import { totalUSD } from '../../base/money';
import type { RunTask } from './spec';
import type { TaskState } from './task-state';

export const freshTask = (task: RunTask): TaskState => ({
  task,
  status: task.done ? 'skipped' : 'pending',
  attempt: 0,
  starts: 0,
  retriesUsed: 0,
  reservation: null,
  overBudget: false,
  attemptUSD: 0,
  knownAttemptUSD: 0,
  earlierUSD: 0,
  started: null,
  completed: null,
  conflict: null,
  failure: null,
  lastFailure: null,
  waiting: null,
  turns: [],
  session: null,
  sessionTasks: 1,
  messages: [],
  goesOn: false,
  carry: null,
  replays: false,
  resolving: [],
  unresolved: null,
  earlyOn: new Map(),
  wastedUSD: 0,
  review: {
    state: 'none',
    count: 0,
    rounds: 0,
    failures: 0,
    slot: 0,
    last: null,
    findings: [],
    costUSD: 0,
  },
  accepted: false,
  partial: false,
  stopped: false,
  leftOut: false,
  followUp: null,
  landed: [],
  landedFiles: [],
  landedTip: null,
  startedAt: null,
  endedAt: null,
  spans: [],
});

/** A fresh task that counts on from an old one, since each attempt and review has a log of its own. */
export function countingOn(old: TaskState, task: RunTask): TaskState {
  const fresh = freshTask(task);
  const review = { ...fresh.review, count: old.review.count };
  return { ...fresh, attempt: old.attempt, starts: old.starts, review };
}

/** The task for a clean start. It keeps its books, and what it has landed. */
export function restarted(old: TaskState): TaskState {
  const { reservation, wastedUSD, followUp, landed, landedFiles, landedTip, spans } = old;
  const fresh = countingOn(old, old.task);
  return {
    ...fresh,
    // A merge may have ticked it in the plan since it landed.
    status: 'pending',
    ...{ reservation, wastedUSD, followUp, landed, landedFiles, landedTip, spans },
    earlierUSD: totalUSD([old.earlierUSD, old.attemptUSD]),
    review: { ...fresh.review, costUSD: old.review.costUSD },
    messages: [...(followUp ?? [])],
  };
}

/** In a changed plan a task is known by its id and its text. Ticking it off skips it, unless it has landed. */
export const keepsProgress = (old: TaskState, next: RunTask) =>
  old.task.textHash === next.textHash &&
  (old.status === 'merged' || old.followUp !== null || old.task.done === next.done);
