import { entryOf } from '../../base/collections';
import { roundUSD } from '../../base/money';
import type { Repository } from '../../git/repository';
import type { Config } from '../../plan/config/config';
import { everyTaskEver, type TaskState } from '../core/state';
import { stateFolderOf } from '../storage/paths';
import { readableState, runFolders } from '../storage/runs';

const RECENT_RUNS = 20;
const FIRST_GUESS_USD = 1;

/** What a task is expected to cost with each agent. */
export function estimator(repository: Repository, { planloom, budgets }: Config) {
  const estimates = new Map<string, number>();
  let earlier: TaskState[] | undefined;
  const guess = (agent: string) => {
    earlier ??= runFolders(stateFolderOf(repository))
      .slice(0, RECENT_RUNS)
      .flatMap((folder) => readableState(folder) ?? [])
      .flatMap(everyTaskEver);
    const costs = earlier
      .filter(({ task }) => task.agent === agent)
      .flatMap(({ completed }) => completed?.actual_cost_usd ?? []);
    const usual = median(costs) ?? (agent === 'shell' ? 0 : FIRST_GUESS_USD);
    // Capped, so that a guess never refuses a task. Only an estimate that the user set can.
    return Math.min(usual, budgets.perSubagentUSD ?? Infinity);
  };
  return (agent: string) =>
    entryOf(estimates, agent, () => planloom.agents[agent]?.estimateUSD ?? guess(agent));
}

function median(values: number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : roundUSD((low + high) / 2);
}
