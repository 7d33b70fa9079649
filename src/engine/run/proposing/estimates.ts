import { runsScripts } from '../../agents/inspect';
import { entryOf } from '../../base/collections';
import { roundUSD } from '../../base/money';
import type { Config } from '../../plan/config/config';
import type { TaskState } from '../core/state';
import type { Estimate } from '../view/proposal';
import { median } from './history';

const FIRST_GUESS_USD = 1;

/** What a task is expected to cost with each agent. */
export function estimator(history: TaskState[], { planloom, budgets }: Config) {
  const estimates = new Map<string, Estimate>();
  const estimate = (agent: string): Estimate => {
    const set = planloom.agents[agent]?.estimateUSD;
    if (set !== undefined) return { agent, usd: set, source: 'config', tasks: 0, capped: false };
    const costs = history
      .filter(({ task }) => task.agent === agent)
      .flatMap(({ attemptUSD }) => attemptUSD ?? []);
    const usual = median(costs) ?? (runsScripts(agent) ? 0 : FIRST_GUESS_USD);
    // Capped, so that a guess never refuses a task. Only an estimate that the user set can.
    const usd = Math.min(usual, budgets.perSubagentUSD ?? Infinity);
    const source = costs.length > 0 ? 'history' : runsScripts(agent) ? 'no-model' : 'guess';
    return { agent, usd, source, tasks: costs.length, capped: usd < usual };
  };
  return (agent: string) => entryOf(estimates, agent, () => estimate(agent));
}

/** A review reads where a task writes and tests, so it is guessed to cost this share of one. */
const REVIEW_SHARE = 0.3;

/** What one review costs here, or else a share of what a task costs with that agent. */
export function reviewEstimateUSD(history: TaskState[], taskUSD: number): number {
  const costs = history.flatMap(({ review: { count, costUSD } }) =>
    count > 0 && costUSD !== null ? costUSD / count : [],
  );
  return median(costs) ?? roundUSD(taskUSD * REVIEW_SHARE);
}
