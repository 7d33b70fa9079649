import { roundUSD } from '../../base/money';
import type { Config } from '../../plan/config/config';
import type { Event } from './events';
import type { RunState, TaskState } from './state';

/** Executing the tasks is one phase, so both limits bound the same sum. */
export function runLimitUSD({ budgets }: Config): number | null {
  const limit = Math.min(budgets.perRunUSD ?? Infinity, budgets.perPhaseUSD ?? Infinity);
  return Number.isFinite(limit) ? limit : null;
}

const remainingUSD = (state: RunState) =>
  roundUSD((runLimitUSD(state.spec.config) ?? Infinity) - state.spentUSD - state.reservedUSD);

export const fits = (state: RunState, usd: number) => roundUSD(usd) <= remainingUSD(state);

export const passesCap = ({ budgets }: Config, usd: number | null) =>
  (usd ?? 0) > (budgets.perSubagentUSD ?? Infinity);

/** What the supervisor enforces by itself, so that it holds with no engine alive. */
export function supervisorCapUSD({ spec, spentUSD }: RunState): number | null {
  const unspent = roundUSD((runLimitUSD(spec.config) ?? Infinity) - spentUSD);
  const cap = Math.min(spec.config.budgets.perSubagentUSD ?? Infinity, unspent);
  return Number.isFinite(cap) ? cap : null;
}

export function reserve(state: RunState, { task }: TaskState): Event {
  const remaining = roundUSD(remainingUSD(state) - task.estimateUSD);
  return {
    event: 'task.budget_reserved',
    task_id: task.id,
    reserved_usd: task.estimateUSD,
    run_budget_remaining_after_reservation_usd: Number.isFinite(remaining) ? remaining : null,
  };
}

export function release({ task, reservation }: TaskState): Event {
  const actual = reservation?.actualUSD ?? null;
  return {
    event: 'task.budget_released',
    task_id: task.id,
    actual_cost_usd: actual,
    delta_vs_reservation_usd: actual === null ? 0 : roundUSD(actual - (reservation?.usd ?? 0)),
  };
}

export const budgetHalt = (state: RunState, { task }: TaskState): Event => ({
  event: 'task.budget_halt',
  task_id: task.id,
  budget_remaining_usd: remainingUSD(state),
  preflight_estimate_usd: task.estimateUSD,
});

/** An agent that has passed its reservation raises it, or halts the run. */
export function coverOverrun(state: RunState, task: TaskState, costUSD: number): Event | null {
  const reserved = task.reservation?.usd ?? 0;
  // Past its own cap it is the agent that fails, not the run's budget.
  if (roundUSD(costUSD) <= reserved || task.overBudget || passesCap(state.spec.config, costUSD)) {
    return null;
  }
  if (!fits(state, costUSD - reserved)) return budgetHalt(state, task);
  return {
    event: 'task.budget_increased_reservation',
    task_id: task.task.id,
    prior_reserved_usd: reserved,
    new_reserved_usd: roundUSD(costUSD),
    reason: 'The agent has spent more than was reserved.',
  };
}
