// The life cycle of a task's work: which events can happen in each phase, and what follows them.
import assert from 'node:assert';
import type { Config } from '../../plan/config/config.generated';
import { HUMAN } from '../../plan/graph/graph-task';
import { checksFor } from './checks';
import type { Event, EventOf, TaskEvent } from './events';
import { AFTER_LIMIT, afterFailure, beforeRetry } from './messages';
import type { RunTask } from './spec';
import { taskIn, type RunState } from './state';
import {
  FIRST_TURN,
  hasJob,
  phaseOf,
  problemOf,
  reviewOf,
  turnOf,
  workOf,
  type Conflict,
  type Failure,
  type Message,
  type NextTurn,
  type Phase,
  type Review,
  type TaskProblem,
  type TaskState,
  type Work,
} from './task';

const UNLANDED = ['ready', 'working', 'checking', 'held', 'accepted'] as const;
const ANY = [...UNLANDED, 'landed', 'skipped'] as const;
/** A command takes effect only once the task's agent has stopped. */
const IDLE = ['ready', 'checking', 'held', 'accepted'] as const;

const ALLOWED: Record<TaskEvent['event'], readonly Phase['kind'][]> = {
  'task.budget_reserved': ['ready', 'checking'],
  'task.budget_increased_reservation': ['working', 'checking'],
  'task.budget_released': ANY,
  'task.budget_halt': ['ready', 'working', 'checking'],
  'task.started': ['ready'],
  'task.borrowed': ['working'],
  'task.set_aside': ['working'],
  'task.rebased': ['working'],
  'task.lands_with': ['held'],
  'task.timeout': ['working'],
  'task.interrupted': ['working'],
  'task.completed': ['working', 'accepted'],
  'task.failed': ['ready', 'working', 'checking', 'accepted'],
  'task.waiting': ['ready', 'working', 'checking'],
  'task.woken': ['ready', 'checking', 'held'],
  'task.told': [...UNLANDED, 'landed'],
  'task.review_started': ['checking'],
  'task.reviewed': ['checking'],
  'task.merge_conflict': ['working', 'checking', 'accepted'],
  'task.merge_aborted': ['checking'],
  'task.merged': ['checking'],
  'task.accepted': ['checking', 'held', 'accepted'],
  'task.stopped': IDLE,
  'task.skipped': IDLE,
  'task.reset': [...UNLANDED, 'skipped'],
};

/**
 * Throws if logging the event would put the run in an impossible state. Only new events are checked,
 * since an earlier release may have logged a sequence that this one would not.
 */
export function assertAllowed(state: RunState, event: Event): void {
  if (!('task_id' in event)) return;
  const task = taskIn(state, event.task_id);
  const expect = (holds: unknown, what: string) =>
    assert(holds, `${event.event} cannot happen to task ${event.task_id}: ${what}.`);
  expect(ALLOWED[event.event].includes(task.phase.kind), `it is ${task.phase.kind}`);
  if (event.event === 'task.started' || event.event === 'task.review_started') {
    expect(task.reservation?.used === false, 'no budget is reserved for it');
    expect(!state.halt, 'the run is halting');
  }
  if (event.event === 'task.started') expect(task.task.agent !== HUMAN, 'it is a manual task');
  if (event.event === 'task.review_started')
    expect(reviewOf(task)?.state === 'due', 'no review is due');
  if (event.event === 'task.merged')
    expect(reviewOf(task)?.state === 'passed', 'it has not passed review');
  if (event.event === 'task.merge_conflict')
    expect(workOf(task) ?? task.resolving, 'it has no work');
  if (event.event === 'task.budget_released' || 'command_id' in event)
    expect(!hasJob(task), 'its agent is running');
}

/** The phase that a task is in after the event. `task` is as it was before the event. */
export function nextPhase(task: TaskState, event: TaskEvent, config: Config): Phase {
  const { phase } = task;
  const work = workOf(task);
  // A turn that was due but has not run is kept, so that its messages are delivered later.
  const unsent = phase.kind === 'working' ? null : turnOf(task);
  const held = (problem: TaskProblem, turn = unsent): Phase => ({
    kind: 'held',
    problem,
    work,
    turn,
  });
  const withReview = (review: Review): Phase => (work ? { kind: 'checking', work, review } : phase);
  switch (event.event) {
    case 'task.budget_reserved':
    case 'task.budget_increased_reservation':
    case 'task.budget_released':
    case 'task.budget_halt':
    case 'task.timeout':
    case 'task.borrowed':
      return phase;
    case 'task.set_aside': {
      const turn = turnOf(task) ?? FIRST_TURN;
      // Planloom causes the conflicts that come from starting early, so the agent resolves them
      // even with `repair` off.
      const resolves = turn.resolves || config.planloom.repair || task.borrowed.length > 0;
      const from = { base_sha: event.base_sha, tip_sha: event.tip_sha };
      return { kind: 'working', turn: { ...turn, from, rebase: true, resolves } };
    }
    case 'task.rebased': {
      if (event.index_stages.length > 0) return phase;
      const from = { base_sha: event.onto_sha, tip_sha: null };
      return { kind: 'working', turn: { ...(turnOf(task) ?? FIRST_TURN), from, rebase: false } };
    }
    case 'task.lands_with':
      return withReview({ state: 'passed' });
    case 'task.started':
      return { kind: 'working', turn: unsent ?? FIRST_TURN };
    case 'task.completed': {
      // The user has resolved a conflict that kept a turn from starting, so that turn is still due.
      if (unsent && problemOf(task, 'conflict')) {
        const from = { base_sha: event.base_sha, tip_sha: null };
        return { kind: 'ready', turn: { ...unsent, from, rebase: false } };
      }
      const isDue = checksFor(config, task, 'collected').includes('review');
      return { kind: 'checking', work: workIn(event), review: { state: isDue ? 'due' : 'passed' } };
    }
    case 'task.failed': {
      const {
        error_type: type,
        error_message: message,
        carry,
        job,
        checks,
        base_fails: baseFails,
      } = event;
      const failure: Failure = { kind: 'failure', type, message, carry, job, checks, baseFails };
      return held(failure, neverLaunched(task, event) ? turnOf(task) : unsent);
    }
    case 'task.merge_aborted':
      return held({ kind: 'failure', type: 'other', message: event.reason });
    case 'task.merge_conflict':
      return {
        kind: 'held',
        problem: loggedConflict(event),
        work: task.resolving?.work ?? work,
        turn: neverLaunched(task, event) ? turnOf(task) : unsent,
      };
    case 'task.interrupted':
    case 'task.stopped':
      return held({ kind: 'interrupted', byUser: event.event === 'task.stopped' });
    case 'task.waiting': {
      const { reason, message, until = null } = event;
      const retriesOnResume = reason === 'limit' || reviewOf(task)?.state === 'failed';
      return held({ kind: 'wait', reason, message, until, retriesOnResume });
    }
    case 'task.woken':
      if (phase.kind === 'ready') return phase;
      if (!work) return furtherTurn(task, AFTER_LIMIT);
      // Finished work was waiting either for a base that passes, or for its reviewer.
      return withReview({ state: problemOf(task, 'failure') ? 'passed' : 'due' });
    case 'task.told':
      return furtherTurn(task, { cause: event.cause, text: event.message });
    case 'task.review_started':
      return withReview({ state: 'running', slot: event.slot });
    case 'task.reviewed': {
      const { verdict, message = '', until } = event;
      const states = { pass: 'passed', changes: 'changes', stopped: 'due' } as const;
      return withReview(
        verdict === 'failed' ? { state: verdict, message, until } : { state: states[verdict] },
      );
    }
    case 'task.accepted':
      return { kind: 'accepted', before: phaseOf(task) };
    case 'task.merged':
      return { kind: 'landed' };
    case 'task.skipped':
      // Skipping a follow-up leaves the task as it had landed.
      return task.followUp ? { kind: 'landed' } : { kind: 'skipped', byUser: true, work };
    case 'task.reset':
      return { kind: 'ready', turn: turnAfterReset(task, event) };
  }
}

/** The phase after a resume, which tells us that the user has seen what held the task. */
export function phaseAfterResume({ phase }: TaskState, now: string): Phase {
  if (phase.kind !== 'held') return phase;
  const { problem } = phase;
  if (problem.kind === 'failure') return { ...phase, problem: { ...problem, seen: true } };
  if (problem.kind !== 'wait' || !problem.retriesOnResume) return phase;
  return { ...phase, problem: { ...problem, until: problem.until ?? now } };
}

/** The phase after a changed plan or config is approved, for a task whose text is the same. */
export function phaseAfterApproval(task: TaskState, { agent }: RunTask, config: Config): Phase {
  const { phase } = task;
  if (problemOf(task, 'wait')?.reason === 'manual' && agent !== HUMAN)
    return { kind: 'ready', turn: FIRST_TURN };
  const needsNoReview =
    phase.kind === 'checking' &&
    phase.review.state === 'due' &&
    !checksFor(config, task, 'collected').includes('review');
  return needsNoReview ? { ...phase, review: { state: 'passed' } } : phase;
}

/** Whether the event ends a turn before its agent was started. */
export function neverLaunched({ phase }: TaskState, event: TaskEvent): boolean {
  if (phase.kind !== 'working') return false;
  if (event.event === 'task.reset') return event.reason === 'unstarted';
  if (event.event === 'task.merge_conflict') return event.actual_cost_usd === undefined;
  return (
    event.event === 'task.failed' && ['setup_failed', 'isolation_failed'].includes(event.error_type)
  );
}

const workIn = (event: EventOf<'task.completed'>): Work => ({
  base: event.base_sha,
  tip: event.task_branch_tip_sha,
  commits: event.commit_shas,
  hasMerges: event.has_merges,
  changed: event.changed_files,
  missing: event.missing_files,
});

export const loggedConflict = (
  event: EventOf<'task.merge_conflict' | 'task.rebased'>,
): Conflict => ({
  kind: 'conflict',
  onto: event.onto_sha,
  stages: event.index_stages,
  porcelain: event.porcelain,
  rejection: 'rejection' in event ? event.rejection : undefined,
});

function furtherTurn(task: TaskState, message: Message): Phase {
  const { phase, started, turns } = task;
  const unsent = phase.kind === 'working' ? null : turnOf(task);
  const failure = problemOf(task, 'failure');
  const messages = [
    ...(unsent?.messages ?? []),
    ...(failure ? [afterFailure(failure)] : []),
    message,
  ];
  if (phase.kind === 'landed')
    return { kind: 'ready', turn: { ...FIRST_TURN, sameAttempt: task.attempt > 0, messages } };
  const hasBegun = started !== null && turns.length > 0 && phase.kind !== 'ready';
  const mustRebase =
    message.cause === 'rebase' || (message.cause === 'needs' && task.resolving !== null);
  const start = startOfNextTurn(task, mustRebase, hasBegun);
  // An agent that is only asked for its report must find its worktree as it left it.
  const keepsBase = message.cause === 'report';
  const sameAttempt = hasBegun || start.rebase || start.sameAttempt;
  return { kind: 'ready', turn: { ...start, keepsBase, sameAttempt, messages } };
}

/**
 * The work that the task's next turn continues from. If it must be rebased in the middle of a
 * resolution, that resolution is saved and begun again.
 */
function startOfNextTurn(task: TaskState, mustRebase: boolean, hasBegun: boolean): NextTurn {
  const work = workOf(task) ?? task.resolving?.work;
  if (work && (mustRebase || problemOf(task, 'conflict'))) {
    return {
      ...FIRST_TURN,
      from: { base_sha: work.base, tip_sha: work.tip },
      rebase: true,
      resolves: true,
    };
  }
  const unsent = task.phase.kind === 'working' ? null : turnOf(task);
  if (unsent || !hasBegun) return unsent ?? FIRST_TURN;
  // The shared worktree is never rebased, so the turn continues from the commit on which the check
  // failed.
  const carry = task.task.isolation === 'in-process' && problemOf(task, 'failure')?.carry;
  const base_sha = task.started?.base_sha ?? '';
  return {
    ...FIRST_TURN,
    from: carry && carry.base_sha !== base_sha ? carry : { base_sha, tip_sha: null },
  };
}

function turnAfterReset(
  task: TaskState,
  { reason, after, last_try }: EventOf<'task.reset'>,
): NextTurn {
  if (reason === 'unstarted') return turnOf(task) ?? FIRST_TURN;
  if (reason !== 'retry') return { ...FIRST_TURN, messages: task.followUp ?? [] };
  const messages = [...(turnOf(task)?.messages ?? []), beforeRetry(task)];
  const start = startOfNextTurn(
    task,
    Boolean(task.resolving && (after ?? last_try)),
    task.turns.length > 0,
  );
  return { ...start, keepsBase: false, sameAttempt: false, messages };
}
