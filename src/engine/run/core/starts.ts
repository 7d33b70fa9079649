// Which task gets the next turn.
import { formatCost } from '../../base/words';
import { isInFlight, lowestFree, record, slotsOf, type Action, type Activity } from './activity';
import { canAfford, capLeftUSD, passesCap, releaseReservation, reserve } from './budget';
import type { Event } from './events';
import { earlyBase } from './landing-queue';
import { providerRoom } from './reviews';
import { firstSlots, usesContainers, type RunTask } from './spec';
import { needsOf, type RunState } from './state';
import { hasLanded, isLeftOut, turnOf, type TaskState } from './task';

/** A pause, or a run of only some tasks, holds back what has not begun. */
export const mayStart = ({ pausing, only }: RunState, { task, turns }: TaskState) =>
  turns.length > 0 || (!pausing && (only?.has(task.id) ?? true));

export function startTurn(state: RunState, activity: Activity): Action | null {
  const { agenda, spec } = state;
  const taken = slotsOf(activity, 'turn');
  let free = Math.min(spec.concurrency - taken.length, providerRoom(state, activity));

  const reserved = agenda.first('reserved', ({ phase }) => phase.kind === 'ready');
  if (reserved) {
    // Logging its start has failed. That error halts the run in a moment.
    if (activity.working.has(reserved.task.id)) return null;
    const start = free > 0 && mayStart(state, reserved) && startOf(state, activity, reserved);
    if (!start || isInFlight(activity, reserved)) return record(releaseReservation(reserved));
    const slot = activity.prepared.get(reserved.task.id) ?? lowestFree(taken);
    return { kind: 'start', task: reserved, slot, ...start };
  }
  const holdsSlots = isAboutToFree(state, activity);
  const looksAhead = holdsSlots || spec.config.planloom.startEarly;
  for (const task of agenda.tasks(looksAhead ? 'nearlyReady' : 'ready')) {
    if (free <= 0) break;
    if (!mayStart(state, task) || isInFlight(activity, task)) continue;
    if (!startOf(state, activity, task)) {
      if (holdsSlots) free -= 1;
      continue;
    }
    const refusal = refuseForCap(state, task);
    if (refusal) return record(refusal);
    if (canAfford(state, activity, task)) return record(reserve(state, task));
  }
  return null;
}

/** Where the task can start now. Null while it must wait for its needs. */
function startOf(state: RunState, activity: Activity, task: TaskState) {
  if (state.agenda.isReady(task)) return { early: null };
  const canBeEarly = task.task.isolation === 'worktree' && !turnOf(task)?.rebase && !task.followUp;
  if (!state.spec.config.planloom.startEarly || !canBeEarly) return null;
  const early = earlyBase(state, activity, task);
  // A further turn continues in the worktree that it has.
  return early && { early: turnOf(task)?.from ? null : early };
}

/** Whether the queue is about to make a dependent task ready. A slot is then kept free for that task. */
function isAboutToFree({ spec }: RunState, { queue }: Activity): boolean {
  const { verify, review, startEarly } = spec.config.planloom;
  if (startEarly && queue.some(({ stage }) => stage.kind === 'rebasing')) return true;
  return queue.length > 0 && !verify && !review;
}

function refuseForCap({ spec: { config } }: RunState, task: TaskState): Event | null {
  const { id, estimateUSD } = task.task;
  const isFurther = turnOf(task)?.sameAttempt;
  const cap = `perSubagentUSD, ${formatCost(config.budgets.perSubagentUSD ?? null)}`;
  if (isFurther ? capLeftUSD(config, task) > 0 : !passesCap(config, estimateUSD)) return null;
  return {
    event: 'task.failed',
    task_id: id,
    error_type: 'budget_exceeded',
    error_message: isFurther
      ? `It needs a further turn, but has spent all of ${cap}.`
      : `Its estimate of ${formatCost(estimateUSD)} is above ${cap}.`,
    actual_cost_usd: 0,
  };
}

/** A task with at most this many characters costs less in an existing session than in a new one. */
const SHORT_TASK = 600;
const MOST_TASKS_IN_A_SESSION = 12;
const MOST_OF_THE_CONTEXT = 0.5;

export const isShort = ({ body }: RunTask) => body.end - body.start <= SHORT_TASK;

/** With `continueSessions`, the need whose session a short task continues. */
export function sessionToContinue({ spec, tasks }: RunState, task: TaskState): string | undefined {
  const { agent, role, needs } = task.task;
  if (!spec.config.planloom.continueSessions || task.attempt > 0 || !isShort(task.task))
    return undefined;
  return needs.findLast(({ id }) => {
    const need = tasks.get(id);
    if (!need?.session || isLeftOut(need) || need.task.agent !== agent || need.task.role !== role)
      return false;
    const { contextTokens, contextWindow } = need.session;
    const isFull = Number(contextTokens) > Number(contextWindow) * MOST_OF_THE_CONTEXT;
    return !isFull && need.sessionTasks < MOST_TASKS_IN_A_SESSION;
  })?.id;
}

const isUnderWay = (task: TaskState) =>
  hasLanded(task) || task.phase.kind === 'working' || task.phase.kind === 'checking';

/**
 * Sets up a task's worktree while its dependencies are still running, at most one for each slot.
 * It does so only with the settings that already trade the machine's work for time.
 */
export function prepareAhead(state: RunState, activity: Activity): Action | null {
  const { config, concurrency } = state.spec;
  const { setup, startEarly, verifySlots = 1 } = config.planloom;
  if (!setup || !(startEarly || verifySlots > 1) || usesContainers(config)) return null;
  const { prepared, working } = activity;
  const unused = [...prepared.keys()].filter((id) => state.tasks.get(id)?.phase.kind === 'ready');
  if (unused.length >= concurrency || working.size === 0) return null;
  const task = state.agenda.first(
    'unstarted',
    (next) =>
      !prepared.has(next.task.id) &&
      mayStart(state, next) &&
      needsOf(state, next).every(isUnderWay),
  );
  if (!task) return null;
  const taken = [...prepared.values(), ...slotsOf(activity, 'turn')];
  return { kind: 'prepare', task, slot: lowestFree(taken, firstSlots(state.spec).prepared) };
}
