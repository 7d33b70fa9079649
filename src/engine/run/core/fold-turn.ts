// How turns begin and end, and what one hands to the next.
import { roundUSD, totalUSD } from '../../base/money';
import type { EventOf, Logged, Reply, ResetReason } from './events';
import { restarted } from './fresh-task';
import { afterFailure } from './messages';
import { taskIn, type RunState } from './state';
import type { Message, Span, TaskState } from './task-state';

export function openSpan(task: TaskState, kind: Span['kind'], start: string): void {
  task.spans.push({ kind, start, end: null });
}

export function closeSpan(task: TaskState, end: string): void {
  const last = task.spans.at(-1);
  if (last) last.end ??= end;
}

export function beginTurn(
  state: RunState,
  task: TaskState,
  event: Logged<EventOf<'task.started'>>,
) {
  if (task.reservation) task.reservation.used = true;
  if (!task.goesOn) {
    task.attempt += 1;
    task.starts = 0;
    task.startedAt = event.ts;
  }
  task.starts += 1;
  task.turns.push({ told: task.messages, reply: null });
  Object.assign(task, { status: 'running', started: event, messages: [], endedAt: null });
  for (const id of event.early_on ?? []) {
    task.earlyOn.set(id, taskIn(state, id).completed?.task_branch_tip_sha);
  }
  if (event.session_from) {
    // A session has one holder, since the cost of its next turn is counted from its last.
    const from = taskIn(state, event.session_from);
    Object.assign(task, { session: from.session, sessionTasks: from.sessionTasks + 1 });
    from.session = null;
  }
  openSpan(task, 'agent', event.ts);
}

interface TurnEnd {
  ts: string;
  actual_cost_usd?: number | null;
  agent_ended_at?: string;
  reply?: Reply;
}

/** Books the running turn, if there is one. An event that comes later only repeats its cost. */
export function endTurn(task: TaskState, event: TurnEnd): void {
  const { ts, actual_cost_usd: costUSD = 0, agent_ended_at: endedAt = ts, reply } = event;
  closeSpan(task, endedAt);
  task.waiting = null;
  const turn = task.turns.at(-1);
  if (task.status !== 'running' || !turn) return;
  turn.reply = reply ?? null;
  task.session = reply?.session ?? task.session;
  task.attemptUSD = totalUSD([task.attemptUSD, costUSD]);
  task.knownAttemptUSD = roundUSD(task.knownAttemptUSD + (costUSD ?? 0));
  if (turn.told.some(({ cause }) => cause === 'rebase')) {
    task.wastedUSD = totalUSD([task.wastedUSD, costUSD]);
  }
  if (task.reservation?.used) task.reservation.actualUSD = costUSD;
  Object.assign(task, { endedAt, goesOn: false, carry: null, replays: false });
}

/** Takes back a turn whose agent was never launched, so that its messages are not lost. */
export function undoTurn(task: TaskState): void {
  task.messages = [...(task.turns.pop()?.told ?? []), ...task.messages];
}

/** Makes the task pending, for a further turn of the same attempt. */
export function goOn(task: TaskState, message: Message): void {
  const { status, failure, conflict, completed, started } = task;
  if (status === 'merged') {
    const next = { followUp: [], retriesUsed: 0, started: null, partial: false };
    Object.assign(task, next, { goesOn: task.attempt > 0, earlyOn: new Map() });
    // An earlier follow-up may have been left out halfway.
    Object.assign(task, { carry: null, replays: false, resolving: [] });
    task.review.rounds = 0;
  } else if (completed && (conflict || message.cause === 'rebase')) {
    task.carry = { base_sha: completed.base_sha, tip_sha: completed.task_branch_tip_sha };
    Object.assign(task, { goesOn: true, replays: true, earlyOn: new Map() });
    task.resolving = conflict?.conflicting_paths ?? [];
    task.unresolved = conflict && { conflict, completed };
  } else if (started && task.turns.length > 0 && status !== 'pending') {
    // A `verify` that failed on a later tip may fail only there.
    const movedOn = failure?.carry && failure.carry.base_sha !== started.base_sha;
    task.carry ??= movedOn ? failure.carry : { base_sha: started.base_sha, tip_sha: null };
    task.goesOn = true;
  }
  if (failure) task.messages.push(afterFailure(failure));
  task.messages.push(message);
  if (message.cause === 'user') task.followUp?.push(message);
  task.review.state = 'none';
  Object.assign(task, { status: 'pending', completed: null, conflict: null, failure: null });
  Object.assign(task, { accepted: false, stopped: false, leftOut: false });
}

export function reset(task: TaskState, reason: ResetReason): void {
  const { failure, turns, session, sessionTasks, retriesUsed, review } = task;
  if (reason === 'unstarted') {
    undoTurn(task);
    task.spans.pop();
    task.status = 'pending';
    if (!task.goesOn && !task.carry) Object.assign(task, { started: null, startedAt: null });
  } else if (reason === 'retry' && failure) {
    const { started, lastFailure, resolving, earlyOn } = task;
    const kept = {
      started,
      turns,
      session,
      sessionTasks,
      lastFailure,
      resolving,
      earlyOn,
      unresolved: task.unresolved,
    };
    Object.assign(task, restarted(task), kept, {
      retriesUsed: retriesUsed + 1,
      carry: failure.carry,
      messages: [afterFailure(failure)],
    });
    task.review.rounds = review.rounds;
  } else {
    const amended = { ...task.task, ...task.task.onRestart };
    Object.assign(task, restarted(task), { task: amended, lastFailure: failure });
  }
}
