import { roundUSD, totalUSD } from '../../base/money';
import type { Logged, ResetReason, TaskEvent } from './events';
import type { RunTask } from './spec';
import type { RunState, TaskState } from './state';

export const freshTask = (task: RunTask): TaskState => ({
  task,
  status: task.done ? 'skipped' : 'pending',
  attempt: 0,
  retriesUsed: 0,
  reservation: null,
  overBudget: false,
  attemptUSD: 0,
  earlierUSD: 0,
  started: null,
  completed: null,
  conflict: null,
  failure: null,
  lastFailure: null,
  landed: [],
  startedAt: null,
  endedAt: null,
});

/** In a changed plan a task is known by its id and its text. Ticking it off by hand skips it. */
export const keepsProgress = (old: TaskState, next: RunTask) =>
  old.task.textHash === next.textHash && (old.status === 'merged' || old.task.done === next.done);

export function applyToTask(state: RunState, task: TaskState, event: Logged<TaskEvent>): void {
  const end = (status: TaskState['status'], costUSD: number | null) => {
    const agentEnd = 'agent_ended_at' in event ? event.agent_ended_at : undefined;
    if (task.status === 'running') task.endedAt = agentEnd ?? event.ts;
    if (task.reservation?.used) task.reservation.actualUSD = costUSD;
    task.status = status;
    task.attemptUSD = costUSD;
  };
  const reserve = (usd: number) => {
    state.reservedUSD = roundUSD(state.reservedUSD + usd - (task.reservation?.usd ?? 0));
    task.reservation = { used: false, actualUSD: 0, ...task.reservation, usd };
  };

  switch (event.event) {
    case 'task.budget_reserved':
      return reserve(event.reserved_usd);
    case 'task.budget_increased_reservation':
      return reserve(event.new_reserved_usd);
    case 'task.budget_released':
      return settle(state, task, event.actual_cost_usd);
    case 'task.budget_halt':
      task.overBudget = true;
      return;
    case 'task.started':
      if (task.reservation) task.reservation.used = true;
      Object.assign(task, { status: 'running', started: event, startedAt: event.ts });
      task.attempt += 1;
      return;
    case 'task.completed':
      Object.assign(task, { completed: event, conflict: null });
      return end('completed', event.actual_cost_usd);
    case 'task.failed':
      task.failure = {
        type: event.error_type,
        message: event.error_message,
        carry: event.carry ?? null,
        job: event.job ?? null,
        seen: false,
      };
      return end('failed', event.actual_cost_usd);
    case 'task.merge_aborted':
      task.failure = { type: 'other', message: event.reason, carry: null, job: null, seen: false };
      return end('failed', task.attemptUSD);
    case 'task.interrupted':
      return end('interrupted', event.actual_cost_usd);
    case 'task.merge_conflict':
      return void Object.assign(task, { status: 'conflict', conflict: event });
    case 'task.merged':
      Object.assign(task, { status: 'merged', landed: event.commit_shas });
      Object.assign(state, { tipSha: event.feature_branch_sha_after_merge, moving: null });
      return;
    case 'task.reset':
      return reset(task, event.reason);
    case 'task.timeout':
    // It only informs: `task.failed` follows.
  }
}

/** Turns a reservation into spending. An unknown cost keeps all of it. */
export function settle(state: RunState, task: TaskState, actualUSD: number | null): void {
  const reserved = task.reservation?.usd ?? 0;
  state.spentUSD = roundUSD(state.spentUSD + (actualUSD ?? reserved));
  state.reservedUSD = roundUSD(state.reservedUSD - reserved);
  task.reservation = null;
}

function reset(task: TaskState, reason: ResetReason): void {
  const { attempt, reservation, retriesUsed, failure, lastFailure } = task;
  const earlierUSD = totalUSD([task.earlierUSD, task.attemptUSD]);
  Object.assign(task, freshTask(task.task), { attempt, reservation, earlierUSD });
  if (reason === 'unstarted') Object.assign(task, { retriesUsed, lastFailure });
  else if (reason === 'retry') {
    Object.assign(task, { retriesUsed: retriesUsed + 1, lastFailure: failure });
  } else task.lastFailure = failure && { ...failure, carry: null };
}
