import { unique } from '../../base/collections';
import { roundUSD, totalUSD } from '../../base/money';
import { HUMAN } from '../../plan/graph/graph-task';
import type { EventOf, Logged, TaskEvent } from './events';
import { beginTurn, closeSpan, endTurn, goOn, openSpan, reset, undoTurn } from './fold-turn';
import { AFTER_LIMIT } from './messages';
import type { RunState, TaskState } from './state';

export function applyToTask(state: RunState, task: TaskState, event: Logged<TaskEvent>): void {
  if ('verified' in event && event.verified) task.spans.push({ kind: 'verify', ...event.verified });
  switch (event.event) {
    case 'task.budget_reserved':
      return reserve(state, task, event.reserved_usd);
    case 'task.budget_increased_reservation':
      return reserve(state, task, event.new_reserved_usd);
    case 'task.budget_released':
      return settle(state, task, event.actual_cost_usd);
    case 'task.budget_halt':
      task.overBudget = true;
      return;
    case 'task.started':
      return beginTurn(state, task, event);
    case 'task.completed':
      return complete(state, task, event);
    case 'task.failed':
      return fail(task, event);
    case 'task.merge_aborted':
      task.failure = { type: 'other', message: event.reason, carry: null, job: null, seen: false };
      task.status = 'failed';
      return;
    case 'task.interrupted':
      endTurn(task, event);
      task.status = 'interrupted';
      return;
    case 'task.waiting':
      endTurn(task, event);
      task.waiting = { reason: event.reason, message: event.message, until: event.until ?? null };
      task.status = 'waiting';
      return openSpan(task, 'wait', event.ts);
    case 'task.woken':
      endTurn(task, event);
      if (task.review.state !== 'failed') return goOn(task, AFTER_LIMIT);
      task.review.state = 'due';
      task.status = 'completed';
      return;
    case 'task.told':
      endTurn(task, event);
      if (task.status === 'merged') state.hasFollowUps = true;
      if (event.cause === 'review') task.review.rounds += 1;
      return goOn(task, { cause: event.cause, text: event.message });
    case 'task.review_started':
      if (task.reservation) task.reservation.used = true;
      Object.assign(task.review, {
        state: 'running',
        count: task.review.count + 1,
        slot: event.slot,
      });
      return openSpan(task, 'review', event.ts);
    case 'task.reviewed':
      return endReview(task, event);
    case 'task.accepted':
      task.accepted = true;
      return;
    case 'task.stopped':
      endTurn(task, event);
      return void Object.assign(task, { status: 'interrupted', stopped: true, accepted: false });
    case 'task.skipped':
      endTurn(task, event);
      // Leaving a follow-up out leaves the task as it had landed.
      task.leftOut = task.followUp === null;
      task.status = task.leftOut ? 'skipped' : 'merged';
      return void Object.assign(task, {
        failure: null,
        conflict: null,
        accepted: false,
        messages: [],
      });
    case 'task.merge_conflict':
      endTurn(task, event);
      task.completed ??= task.unresolved?.completed ?? null;
      task.resolving = [];
      return void Object.assign(task, { status: 'conflict', conflict: event, accepted: false });
    case 'task.merged':
      task.status = 'merged';
      task.landed = [...task.landed, ...event.commit_shas];
      task.landedTip = task.completed?.task_branch_tip_sha ?? null;
      task.landedFiles = unique([...task.landedFiles, ...(task.completed?.changed_files ?? [])]);
      Object.assign(state, { tipSha: event.feature_branch_sha_after_merge, moving: null });
      return;
    case 'task.reset':
      if (event.reason !== 'unstarted') closeSpan(task, event.ts);
      return reset(task, event.reason);
    case 'task.timeout':
    // It only informs: `task.failed` follows.
  }
}

function reserve(state: RunState, task: TaskState, usd: number): void {
  state.reservedUSD = roundUSD(state.reservedUSD + usd - (task.reservation?.usd ?? 0));
  task.reservation = { used: false, actualUSD: 0, ...task.reservation, usd };
}

/** Turns a reservation into spending. An unknown cost keeps all of it. */
export function settle(state: RunState, task: TaskState, actualUSD: number | null): void {
  const reserved = task.reservation?.usd ?? 0;
  state.spentUSD = roundUSD(state.spentUSD + (actualUSD ?? reserved));
  state.reservedUSD = roundUSD(state.reservedUSD - reserved);
  task.reservation = null;
}

function complete({ spec }: RunState, task: TaskState, event: Logged<EventOf<'task.completed'>>) {
  const { status, accepted, started, completed } = task;
  if (status === 'running') task.partial = false;
  else if (!completed && task.task.agent !== HUMAN) task.partial = true;
  endTurn(task, event);
  // A person's own acceptance or resolution needs no reviewer.
  const isJudged = accepted || status === 'conflict' || !spec.config.planloom.review;
  // Work that was stopped and is taken up unchanged keeps its verdict.
  const isSame =
    status !== 'running' && completed?.task_branch_tip_sha === event.task_branch_tip_sha;
  if (isJudged || !isSame)
    Object.assign(task.review, { state: isJudged ? 'none' : 'due', failures: 0 });
  // A resolved conflict has put the worktree on a later base.
  if (started && task.task.isolation === 'worktree') {
    task.started = { ...started, base_sha: event.base_sha };
  }
  Object.assign(task, { status: 'completed', completed: event, conflict: null, failure: null });
  Object.assign(task, { accepted: false, stopped: false, resolving: [], messages: [] });
  Object.assign(task, { goesOn: false, carry: null, replays: false });
}

function fail(task: TaskState, event: Logged<EventOf<'task.failed'>>): void {
  const { error_type: type, error_message: message, carry = null, job = null } = event;
  const neverLaunched =
    task.status === 'running' && (type === 'setup_failed' || type === 'isolation_failed');
  const start = { carry: task.carry, replays: task.replays };
  endTurn(task, event);
  if (neverLaunched) {
    undoTurn(task);
    Object.assign(task, start);
  }
  task.failure = { type, message, carry, job, seen: false };
  Object.assign(task, { status: 'failed', accepted: false, conflict: null });
}

const REVIEW_STATES = {
  pass: 'none',
  changes: 'changes',
  failed: 'failed',
  stopped: 'due',
} as const;

function endReview(task: TaskState, event: Logged<EventOf<'task.reviewed'>>): void {
  const { review, reservation } = task;
  const { verdict, actual_cost_usd: costUSD } = event;
  if (reservation?.used) reservation.actualUSD = costUSD;
  review.costUSD = totalUSD([review.costUSD, costUSD]);
  review.state = REVIEW_STATES[verdict];
  review.last = event;
  if (verdict === 'failed') review.failures += 1;
  else if (verdict !== 'stopped') review.findings = event.findings;
  closeSpan(task, event.agent_ended_at ?? event.ts);
}
