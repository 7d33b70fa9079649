// Applies an event to one task: its phase comes from `transitions.ts`, and this keeps its history.
import { unique } from '../../base/collections';
import { roundUSD, totalUSD } from '../../base/money';
import { HUMAN } from '../../plan/graph/graph-task';
import { overruledByAccepting } from './checks';
import type { EventOf, Logged, ResetReason, TaskEvent } from './events';
import { taskIn, type RunState } from './state';
import {
  FIRST_TURN,
  problemOf,
  turnOf,
  workOf,
  type Conflict,
  type Phase,
  type Span,
  type TaskState,
} from './task';
import { loggedConflict, neverLaunched, nextPhase } from './transitions';

export function applyToTask(state: RunState, task: TaskState, event: Logged<TaskEvent>): void {
  const next = nextPhase(task, event, state.spec.config);
  if (next !== task.phase && next.kind !== 'accepted') endActivity(task, event);
  if ('verified' in event && event.verified) task.spans.push({ kind: 'verify', ...event.verified });
  recordHistory(state, task, event, next);
  task.phase = next;
}

function recordHistory(
  state: RunState,
  task: TaskState,
  event: Logged<TaskEvent>,
  next: Phase,
): void {
  const work = workOf(task);
  switch (event.event) {
    case 'task.budget_reserved':
      return reserve(state, task, event.reserved_usd);
    case 'task.budget_increased_reservation':
      return reserve(state, task, event.new_reserved_usd);
    case 'task.budget_released':
      return spendReservation(state, task, event.actual_cost_usd);
    case 'task.budget_halt':
      task.overBudget = true;
      return;
    case 'task.started':
      return beginTurn(state, task, event);
    case 'task.rebased':
      if (task.resolving) task.resolving.conflict = loggedConflict(event);
      return;
    case 'task.completed':
      task.partial =
        task.phase.kind !== 'working' && (task.partial || (!work && task.task.agent !== HUMAN));
      task.reviews.failures = 0;
      task.resolving = null;
      if (task.task.isolation === 'worktree') moveBase(task, event.base_sha);
      return;
    case 'task.failed':
      if (event.carry?.tip_sha === null) moveBase(task, event.carry.base_sha);
      return;
    case 'task.merge_conflict':
    case 'task.skipped':
      task.resolving = null;
      return;
    case 'task.waiting':
      return openSpan(task, 'wait', event.ts);
    case 'task.told':
      return recordMessage(state, task, event, next);
    case 'task.review_started':
      if (task.reservation) task.reservation.used = true;
      task.reviews.count += 1;
      return openSpan(task, 'review', event.ts);
    case 'task.reviewed':
      return endReview(task, event);
    case 'task.accepted':
      task.overruled = unique([...task.overruled, ...overruledByAccepting(task)]);
      return;
    case 'task.merged':
      task.landed = [...task.landed, ...event.commit_shas];
      task.landedFiles = unique([...task.landedFiles, ...(work?.changed ?? [])]);
      task.landedWork = work;
      state.tipSha = event.feature_branch_sha_after_merge;
      state.moving = null;
      return;
    case 'task.reset':
      return reset(task, event.reason);
  }
}

function reserve(state: RunState, task: TaskState, usd: number): void {
  state.reservedUSD = roundUSD(state.reservedUSD + usd - (task.reservation?.usd ?? 0));
  task.reservation = { used: false, actualUSD: 0, ...task.reservation, usd };
}

/** Turns a reservation into spending. If the cost is unknown, all of it counts as spent. */
export function spendReservation(state: RunState, task: TaskState, actualUSD: number | null): void {
  const reserved = task.reservation?.usd ?? 0;
  state.spentUSD = roundUSD(state.spentUSD + (actualUSD ?? reserved));
  state.reservedUSD = roundUSD(state.reservedUSD - reserved);
  task.reservation = null;
}

function openSpan(task: TaskState, kind: Span['kind'], start: string): void {
  task.spans.push({ kind, start, end: null });
}

/** Resolving a conflict by hand puts the worktree on a later base than its turn started from. */
function moveBase(task: TaskState, base_sha: string): void {
  task.started &&= { ...task.started, base_sha };
}

function beginTurn(state: RunState, task: TaskState, event: Logged<EventOf<'task.started'>>) {
  const { sameAttempt, messages } = turnOf(task) ?? FIRST_TURN;
  if (task.reservation) task.reservation.used = true;
  if (!sameAttempt) {
    task.attempt += 1;
    task.starts = 0;
    task.startedAt = event.ts;
  }
  task.starts += 1;
  task.turns.push({ told: messages, reply: null });
  task.started = event;
  task.endedAt = null;
  task.overruled = [];
  for (const id of event.early_on ?? []) task.earlyOn.set(id, workOf(taskIn(state, id))?.tip);
  if (event.session_from) {
    // Only one task may hold a session, since a turn's cost is counted from the session's last total.
    const from = taskIn(state, event.session_from);
    task.session = from.session;
    task.sessionTasks = from.sessionTasks + 1;
    from.session = null;
  }
  openSpan(task, 'agent', event.ts);
}

/** Ends the turn, review or wait that the task was in. */
function endActivity(task: TaskState, event: Logged<TaskEvent>): void {
  const endedAt = ('agent_ended_at' in event && event.agent_ended_at) || event.ts;
  const span = task.spans.at(-1);
  if (span) span.end ??= endedAt;
  const turn = task.turns.at(-1);
  if (task.phase.kind !== 'working' || !turn) return;
  if (neverLaunched(task, event)) task.turns.pop();
  if (event.event === 'task.reset') return;
  const costUSD =
    'actual_cost_usd' in event && event.actual_cost_usd !== undefined ? event.actual_cost_usd : 0;
  turn.reply = ('reply' in event && event.reply) || null;
  task.session = turn.reply?.session ?? task.session;
  task.attemptUSD = totalUSD([task.attemptUSD, costUSD]);
  task.knownAttemptUSD = roundUSD(task.knownAttemptUSD + (costUSD ?? 0));
  if (turn.told.some(({ cause }) => cause === 'rebase'))
    task.wastedUSD = totalUSD([task.wastedUSD, costUSD]);
  if (task.reservation?.used) task.reservation.actualUSD = costUSD;
  task.endedAt = endedAt;
}

function recordMessage(
  state: RunState,
  task: TaskState,
  { cause, message }: EventOf<'task.told'>,
  next: Phase,
) {
  const work = workOf(task);
  if (task.phase.kind === 'landed') {
    state.hasFollowUps = true;
    task.followUp = [];
    task.retriesUsed = task.reviews.rounds = 0;
    task.started = null;
    task.partial = false;
    task.earlyOn = new Map();
  } else if (work && next.kind === 'ready' && next.turn.rebase) {
    const none: Conflict = { kind: 'conflict', onto: state.tipSha, stages: [], porcelain: '' };
    task.resolving = { conflict: problemOf(task, 'conflict') ?? none, work };
    task.earlyOn = new Map();
  }
  if (cause === 'review') task.reviews.rounds += 1;
  if (cause === 'user') task.followUp &&= [...task.followUp, { cause, text: message }];
}

function endReview(task: TaskState, event: Logged<EventOf<'task.reviewed'>>): void {
  const { reviews, reservation } = task;
  const { verdict, actual_cost_usd: costUSD } = event;
  if (reservation?.used) reservation.actualUSD = costUSD;
  reviews.costUSD = totalUSD([reviews.costUSD, costUSD]);
  if (verdict === 'failed') reviews.failures += 1;
  else if (verdict !== 'stopped') reviews.findings = event.findings;
}

function reset(task: TaskState, reason: ResetReason): void {
  if (reason === 'unstarted') {
    const turn = turnOf(task);
    task.spans.pop();
    if (!turn?.sameAttempt && !turn?.from) task.started = task.startedAt = null;
    return;
  }
  task.earlierUSD = totalUSD([task.earlierUSD, task.attemptUSD]);
  task.attemptUSD = task.knownAttemptUSD = 0;
  task.startedAt = task.endedAt = null;
  task.overBudget = task.partial = false;
  task.reviews = { ...task.reviews, failures: 0, findings: [] };
  // An automatic retry continues the conversation. Any other reset is a clean start.
  if (reason === 'retry') return void (task.retriesUsed += 1);
  task.task = { ...task.task, ...task.task.onRestart };
  task.lastFailure = problemOf(task, 'failure');
  task.started = task.session = task.resolving = null;
  task.retriesUsed = task.reviews.rounds = 0;
  task.sessionTasks = 1;
  task.turns = [];
  task.earlyOn = new Map();
}
