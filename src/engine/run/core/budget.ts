import { lowestCap, roundUSD } from '../../base/money';
import type { Config } from '../../plan/config/config';
import type { Activity } from './activity';
import type { Event } from './events';
import type { RunState } from './state';
import { turnOf, type TaskState } from './task';

/** A run has a single budget phase, so the lower of `perRunUSD` and `perPhaseUSD` is its limit. */
export const runLimitUSD = ({ budgets }: Config) =>
  lowestCap(budgets.perRunUSD, budgets.perPhaseUSD);

const remainingUSD = (state: RunState) =>
  roundUSD((runLimitUSD(state.spec.config) ?? Infinity) - state.spentUSD - state.reservedUSD);

const fits = (state: RunState, usd: number) => roundUSD(usd) <= remainingUSD(state);

export const passesCap = ({ budgets }: Config, usd: number | null) =>
  (usd ?? 0) > (budgets.perSubagentUSD ?? Infinity);

/** What `perSubagentUSD` leaves for the task's next job. Its turns share one cap; a review has its own. */
export const capLeftUSD = ({ budgets }: Config, task: TaskState) =>
  roundUSD((budgets.perSubagentUSD ?? Infinity) - (isReviewed(task) ? 0 : task.knownAttemptUSD));

const isReviewed = ({ phase }: TaskState) => phase.kind === 'checking';

/** The cap that the job's supervisor enforces, so that it applies even if the engine dies. */
export function supervisorCapUSD({ spec, spentUSD }: RunState, task: TaskState): number | null {
  const unspent = roundUSD((runLimitUSD(spec.config) ?? Infinity) - spentUSD);
  return lowestCap(capLeftUSD(spec.config, task), unspent);
}

/** A further turn fixes or finishes something, and so costs less than the first. */
const FURTHER_TURN_SHARE = 0.25;

/** What the task's next turn or review is expected to cost. */
function nextEstimateUSD({ spec }: RunState, task: TaskState): number {
  const { estimateUSD } = task.task;
  if (!isReviewed(task) && !turnOf(task)?.sameAttempt) return estimateUSD;
  const usd = isReviewed(task) ? (spec.reviewEstimateUSD ?? 0) : estimateUSD * FURTHER_TURN_SHARE;
  return Math.max(0, Math.min(roundUSD(usd), capLeftUSD(spec.config, task)));
}

export function reserve(state: RunState, task: TaskState): Event {
  const usd = nextEstimateUSD(state, task);
  const remaining = roundUSD(remainingUSD(state) - usd);
  return {
    event: 'task.budget_reserved',
    task_id: task.task.id,
    reserved_usd: usd,
    run_budget_remaining_after_reservation_usd: Number.isFinite(remaining) ? remaining : null,
  };
}

export function releaseReservation({ task, reservation }: TaskState): Event {
  const actual = reservation?.actualUSD ?? null;
  return {
    event: 'task.budget_released',
    task_id: task.id,
    actual_cost_usd: actual,
    delta_vs_reservation_usd: actual === null ? 0 : roundUSD(actual - (reservation?.usd ?? 0)),
  };
}

export const budgetHalt = (state: RunState, task: TaskState): Event => ({
  event: 'task.budget_halt',
  task_id: task.task.id,
  budget_remaining_usd: remainingUSD(state),
  preflight_estimate_usd: nextEstimateUSD(state, task),
});

/**
 * If an agent has spent more than was reserved, returns the event that raises its reservation, or
 * that halts the run if the budget has no room.
 */
export function coverOverrun(state: RunState, task: TaskState, costUSD: number): Event | null {
  const reserved = task.reservation?.usd ?? 0;
  // An agent that exceeds its own cap fails its task, and does not cause a budget halt.
  const pastCap = roundUSD(costUSD) > capLeftUSD(state.spec.config, task);
  if (roundUSD(costUSD) <= reserved || task.overBudget || pastCap) return null;
  if (!fits(state, costUSD - reserved)) return budgetHalt(state, task);
  return {
    event: 'task.budget_increased_reservation',
    task_id: task.task.id,
    prior_reserved_usd: reserved,
    new_reserved_usd: roundUSD(costUSD),
    reason: 'The agent has spent more than was reserved.',
  };
}

/** Whether the run's budget has room for the task's next job. */
export function canAfford(state: RunState, { working }: Activity, task: TaskState): boolean {
  // Agents that are being stopped at their cap have spent more than was reserved for them.
  let uncoveredUSD = 0;
  for (const [id, { costUSD }] of working) {
    const reserved = state.tasks.get(id)?.reservation?.usd;
    if (reserved !== undefined) uncoveredUSD += Math.max(0, (costUSD ?? 0) - reserved);
  }
  return fits(state, nextEstimateUSD(state, task) + uncoveredUSD);
}

/** The cap for the final review, which runs alone. Null if there is none. */
export const finalReviewCapUSD = (state: RunState) =>
  lowestCap(remainingUSD(state), state.spec.config.budgets.perSubagentUSD);

export const canAffordFinalReview = (state: RunState) =>
  remainingUSD(state) > 0 && fits(state, state.spec.reviewEstimateUSD ?? 0);

/**
 * What each running job may spend if no engine is alive to share out the budget: its reservation,
 * and an equal part of what is not reserved. Empty when the run has no limit.
 */
export function budgetShares(state: RunState): [TaskState, number][] {
  if (runLimitUSD(state.spec.config) === null) return [];
  const running = [...state.agenda.tasks('withJob')];
  const spare = Math.max(0, remainingUSD(state)) / running.length;
  return running.map((task) => [task, (task.reservation?.usd ?? 0) + spare]);
}
