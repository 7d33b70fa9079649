// Applies an event to one task. `transitions.ts` gives the new phase, and this file records the
// rest of the task's history.
import { unique } from '../../base/collections';
import { roundUSD, totalUSD } from '../../base/money';
import { listOf } from '../../base/words';
import { HUMAN } from '../../plan/graph/graph-task';
import { checksFor, overruledByAccepting } from './checks';
import type { EventOf, Logged, TaskEvent } from './events';
import { describeFindings, GO_ON } from './messages';
import { wasOvertaken } from './repair';
import { groupOf, taskIn, type RunState } from './state';
import {
  conflictingPaths,
  FIRST_TURN,
  hasLanded,
  problemOf,
  rewrittenText,
  turnOf,
  workOf,
  type Conflict,
  type Repair,
  type Span,
  type TaskState,
} from './task';
import { loggedConflict, neverLaunched, nextPhase } from './transitions';

export function applyToTask(state: RunState, task: TaskState, event: Logged<TaskEvent>): void {
  const next = nextPhase(task, event, state.spec.config);
  const [work, conflict] = [workOf(task), problemOf(task, 'conflict')];
  const continues = next === task.phase || next.kind === 'accepted' || next.kind === 'working';
  if (!continues) endActivity(state, task, event);
  if ('verified' in event && event.verified) task.spans.push({ kind: 'verify', ...event.verified });
  recordHistory(state, task, event);
  task.phase = next;
  if (hasLanded(task) && !task.followUp && event.event !== 'task.budget_released')
    task.settledSeq = event.seq;
  if (next.kind === 'ready' && next.turn.rebase && work) {
    const none: Conflict = { kind: 'conflict', onto: state.tipSha, stages: [], porcelain: '' };
    task.resolving = { conflict: conflict ?? none, work };
  }
}

function recordHistory(state: RunState, task: TaskState, event: Logged<TaskEvent>): void {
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
    case 'task.borrowed':
      moveBase(task, event.base_sha);
      borrow(state, task, event.base_sha, event.early_on);
      task.drafted = new Map(event.drafts.map(({ task_id, paths }) => [task_id, paths]));
      task.startedOnDrafts = unique([...task.startedOnDrafts, ...task.drafted.keys()]);
      return;
    case 'task.set_aside': {
      const { base_sha: base, tip_sha: tip, commit_shas: commits, changed_files: changed } = event;
      const conflict: Conflict = { kind: 'conflict', onto: base, stages: [], porcelain: '' };
      task.resolving = {
        conflict,
        work: { base, tip, commits, changed, hasMerges: false, missing: [] },
      };
      return;
    }
    case 'task.rebased':
      task.resolving &&=
        event.index_stages.length > 0
          ? { ...task.resolving, conflict: loggedConflict(event) }
          : null;
      return;
    case 'task.woken':
      if (task.phase.kind === 'ready') task.awaited = [];
      return;
    case 'task.lands_with':
      task.landsWith = event.with;
      return;
    case 'task.completed':
      task.partial =
        task.phase.kind !== 'working' && (task.partial || (!work && task.task.agent !== HUMAN));
      task.reviews.failures = 0;
      task.resolving = null;
      if (task.task.isolation === 'worktree') moveBase(task, event.base_sha);
      return;
    case 'task.failed':
      task.failedSeq = event.seq;
      if (event.carry?.tip_sha === null) moveBase(task, event.carry.base_sha);
      return;
    case 'task.merge_conflict':
      task.resolving = null;
      return;
    case 'task.skipped':
      task.resolving = null;
      task.toldOf = task.landedFor;
      return;
    case 'task.waiting':
      return openSpan(task, 'wait', event.ts);
    case 'task.told':
      return recordMessage(state, task, event);
    case 'task.review_started':
      if (task.reservation) task.reservation.used = true;
      task.reviews.count += 1;
      return openSpan(task, 'review', event.ts);
    case 'task.reviewed':
      return endReview(task, event);
    case 'task.accepted':
      return overrule(state, task);
    case 'task.merged':
      task.landed = [...task.landed, ...event.commit_shas];
      task.landedFiles = unique([...task.landedFiles, ...(work?.changed ?? [])]);
      task.landedWork = work;
      task.landedFor = task.toldOf;
      task.borrowed = [];
      state.landedSeq = event.seq;
      state.flaky.push(...(event.flaky ?? []).map((check) => ({ task: event.task_id, check })));
      state.tipSha = event.feature_branch_sha_after_merge;
      state.moving = null;
      return;
    case 'task.reset':
      return reset(state, task, event);
  }
}

/** A group's last task is held for a failed check of any member, so accepting it overrules theirs too. */
function overrule(state: RunState, task: TaskState): void {
  const checks = overruledByAccepting(task);
  for (const member of groupOf(state, task)) {
    const due: string[] = checksFor(state.spec.config, member, 'rebased');
    const own = checks.filter((check) => member === task || due.includes(check));
    member.overruled = unique([...member.overruled, ...own]);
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

/**
 * Records that the worktree is on another base than its turn started from, as after a conflict is
 * resolved by hand.
 */
function moveBase(task: TaskState, base_sha: string): void {
  task.started &&= { ...task.started, base_sha };
}

function beginTurn(state: RunState, task: TaskState, event: Logged<EventOf<'task.started'>>) {
  const { sameAttempt, messages, from } = turnOf(task) ?? FIRST_TURN;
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
  if (event.base_sha !== from?.base_sha) {
    task.earlyOn = new Map();
    task.drafted = new Map();
  }
  const early = event.early_on?.map((task_id) => ({
    task_id,
    tip_sha: workOf(taskIn(state, task_id))?.tip,
  }));
  if (early) borrow(state, task, event.base_sha, early);
  // The shared worktree has everything that has landed, whatever the base of a task in it.
  const isCurrent =
    event.base_sha === state.tipSha || event.early_on || task.task.isolation === 'in-process';
  const isNews = ({ phase, settledSeq }: TaskState) =>
    phase.kind === 'landed' && settledSeq > task.baseSeq;
  task.arrived =
    isCurrent && task.turns.length > 1
      ? [...state.tasks.values()].filter(isNews).map((other) => other.task.id)
      : [];
  if (isCurrent) task.baseSeq = event.seq;
  if (event.session_from) {
    // Only one task may hold a session, since a turn's cost is counted from the session's last total.
    const holder = taskIn(state, event.session_from);
    task.session = holder.session;
    task.sessionTasks = holder.sessionTasks + 1;
    holder.session = null;
  }
  openSpan(task, 'agent', event.ts);
}

function borrow(
  state: RunState,
  task: TaskState,
  to: string,
  early: { task_id: string; tip_sha?: string }[],
) {
  for (const { task_id, tip_sha } of early) task.earlyOn.set(task_id, tip_sha);
  task.borrowed.push({ from: state.tipSha, to });
}

/** Ends the turn, review or wait that the task was in. */
function endActivity(state: RunState, task: TaskState, event: Logged<TaskEvent>): void {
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
  const from = task.task.id;
  state.proposed.push(
    ...(turn.reply?.report?.new_tasks ?? []).map((proposal) => ({ ...proposal, from })),
  );
  const repair = task.repairs.at(-1);
  const isRepair = repair?.turn === task.turns.length;
  if (isRepair) repair.costUSD = totalUSD([repair.costUSD, costUSD]);
  const adaptsToDraft = isRepair && repair.cause !== 'review' && task.startedOnDrafts.length > 0;
  if (adaptsToDraft || turn.told.some(({ cause }) => cause === 'rebase'))
    task.wastedUSD = totalUSD([task.wastedUSD, costUSD]);
  if (task.reservation?.used) task.reservation.actualUSD = costUSD;
  task.endedAt = endedAt;
}

function recordMessage(
  state: RunState,
  task: TaskState,
  { cause, message, needs = [] }: EventOf<'task.told'>,
) {
  const { finalReview } = state;
  if (task.phase.kind === 'landed') {
    state.hasFollowUps = true;
    task.followUp = [];
    task.retriesUsed = task.reviews.rounds = 0;
    task.started = null;
    task.partial = task.hadLastTry = false;
  }
  if (cause === 'user') task.awaited = [];
  if (cause === 'user' && message !== GO_ON) task.toldOf = rewrittenText(task);
  task.learnedNeeds = unique([...task.learnedNeeds, ...needs]);
  if (cause === 'review') {
    task.reviews.rounds += 1;
    addRepair(
      task,
      'review',
      `A reviewer asked for changes.\n${describeFindings(task.reviews.findings)}`,
    );
  }
  if (cause === 'final_review')
    finalReview.untold = finalReview.untold.filter((id) => id !== task.task.id);
  if (cause === 'user' || cause === 'final_review')
    task.followUp &&= [...task.followUp, { cause, text: message }];
}

function addRepair({ repairs, turns }: TaskState, cause: Repair['cause'], message: string): void {
  repairs.push({ cause, message, turn: turns.length + 1, costUSD: 0 });
}

function endReview(task: TaskState, event: Logged<EventOf<'task.reviewed'>>): void {
  const { reviews, reservation } = task;
  const { verdict, actual_cost_usd: costUSD } = event;
  if (reservation?.used) reservation.actualUSD = costUSD;
  reviews.costUSD = totalUSD([reviews.costUSD, costUSD]);
  if (verdict === 'failed') reviews.failures += 1;
  else if (verdict !== 'stopped') reviews.findings = event.findings;
}

function reset(
  state: RunState,
  task: TaskState,
  { reason, after = [], last_try }: EventOf<'task.reset'>,
): void {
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
  if (reason === 'retry') {
    const [failure, conflict, wait] = [
      problemOf(task, 'failure'),
      problemOf(task, 'conflict'),
      problemOf(task, 'wait'),
    ];
    if (failure) addRepair(task, failure.type, failure.message);
    if (conflict)
      addRepair(
        task,
        'conflict',
        `It conflicted with landed work in ${listOf(conflictingPaths(conflict))}.`,
      );
    if (wait) addRepair(task, wait.reason === 'review' ? 'review' : 'blocked', wait.message);
    if (task.phase.kind === 'checking') {
      addRepair(task, 'verify_failed', 'The tasks that it lands with did not pass together.');
      // The member that was blamed for the failure gets another last try, on this task's new work.
      for (const member of groupOf(state, task))
        if (member.phase.kind === 'held') member.hadLastTry = false;
    }
    task.awaited = after;
    if (last_try) task.hadLastTry = true;
    else if (!wasOvertaken(state, task)) task.retriesUsed += 1;
    return;
  }
  // Turns are counted from 1 again, so no earlier repair is the current turn.
  for (const repair of task.repairs) repair.turn = 0;
  task.hadLastTry = false;
  task.awaited = [];
  task.borrowed = [];
  task.task = { ...task.task, ...task.task.onRestart };
  task.lastFailure = problemOf(task, 'failure');
  task.started = task.session = task.resolving = null;
  task.retriesUsed = task.reviews.rounds = 0;
  task.sessionTasks = 1;
  task.turns = [];
  task.earlyOn = new Map();
}
