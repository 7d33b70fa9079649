// Which task gets the next turn.
import { formatCost } from '../../base/words';
import { isInFlight, lowestFree, record, slotsOf, type Action, type Activity } from './activity';
import { canAfford, capLeftUSD, passesCap, release, reserve } from './budget';
import type { Event } from './events';
import { earlyBase } from './landing-queue';
import { providerRoom } from './reviews';
import type { RunTask } from './spec';
import type { RunState, TaskState } from './state';

/** A pause, or a run of only some tasks, holds back what has not begun. */
export const mayStart = ({ pausing, only }: RunState, { task, turns }: TaskState) =>
  turns.length > 0 || (!pausing && (only?.has(task.id) ?? true));

export function startTurn(state: RunState, activity: Activity): Action | null {
  const { agenda, spec } = state;
  const taken = slotsOf(activity, 'turn');
  let free = Math.min(spec.concurrency - taken.length, providerRoom(state, activity));

  const reserved = agenda.first('reserved', ({ status }) => status === 'pending');
  if (reserved) {
    // Logging its start has failed. That error halts the run in a moment.
    if (activity.working.has(reserved.task.id)) return null;
    const start = free > 0 && mayStart(state, reserved) && startOf(state, activity, reserved);
    if (!start || isInFlight(activity, reserved)) return record(release(reserved));
    const slot = activity.prepared.get(reserved.task.id) ?? lowestFree(taken);
    return { kind: 'start', task: reserved, slot, ...start };
  }
  const keepsTurn = isAboutToFree(state, activity);
  const looksAhead = keepsTurn || spec.config.planloom.startEarly;
  for (const task of agenda.tasks(looksAhead ? 'nearlyReady' : 'ready')) {
    if (free <= 0) break;
    if (!mayStart(state, task) || isInFlight(activity, task)) continue;
    if (!startOf(state, activity, task)) {
      if (keepsTurn) free -= 1;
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
  const canBeEarly = task.task.isolation === 'worktree' && !task.replays && !task.followUp;
  if (!state.spec.config.planloom.startEarly || !canBeEarly) return null;
  const early = earlyBase(state, activity, task);
  // A further turn goes on in the worktree that it has.
  return early && { early: task.carry ? null : early };
}

/** Whether the queue frees a dependent within moments. That task then keeps its turn for a slot. */
function isAboutToFree({ spec }: RunState, { queue }: Activity): boolean {
  const { verify, review, startEarly } = spec.config.planloom;
  if (startEarly && queue.some(({ phase }) => phase === 'rebasing')) return true;
  return queue.length > 0 && !verify && !review;
}

function refuseForCap({ spec: { config } }: RunState, task: TaskState): Event | null {
  const { id, estimateUSD } = task.task;
  const cap = `perSubagentUSD, ${formatCost(config.budgets.perSubagentUSD ?? null)}`;
  if (task.goesOn ? capLeftUSD(config, task) > 0 : !passesCap(config, estimateUSD)) return null;
  return {
    event: 'task.failed',
    task_id: id,
    error_type: 'budget_exceeded',
    error_message: task.goesOn
      ? `It needs a further turn, but has spent all of ${cap}.`
      : `Its estimate of ${formatCost(estimateUSD)} is above ${cap}.`,
    actual_cost_usd: 0,
  };
}

/** A task's text may be this long, in characters, and still be cheaper to do than to start cold. */
const SHORT_TASK = 600;
const MOST_TASKS_IN_A_SESSION = 12;
const MOST_OF_THE_CONTEXT = 0.5;

export const isShort = ({ body }: RunTask) => body.end - body.start <= SHORT_TASK;

/** With `continueSessions`, the need whose session a short task carries on. */
export function sessionToContinue({ spec, tasks }: RunState, task: TaskState): string | undefined {
  const { agent, role, needs } = task.task;
  if (!spec.config.planloom.continueSessions || task.attempt > 0 || !isShort(task.task))
    return undefined;
  return needs.findLast(({ id }) => {
    const need = tasks.get(id);
    if (!need?.session || need.leftOut || need.task.agent !== agent || need.task.role !== role)
      return false;
    const { contextTokens, contextWindow } = need.session;
    const isFull = Number(contextTokens) > Number(contextWindow) * MOST_OF_THE_CONTEXT;
    return !isFull && need.sessionTasks < MOST_TASKS_IN_A_SESSION;
  })?.id;
}
