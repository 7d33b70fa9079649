import { runsScripts } from '../../agents/inspect';
import { entryOf } from '../../base/collections';
import { roundUSD } from '../../base/money';
import type { Repository } from '../../git/repository';
import type { Config } from '../../plan/config/config';
import { everyTaskEver, type TaskState } from '../core/state';
import { stateFolderOf } from '../storage/paths';
import { readableState, runFolders } from '../storage/runs';
import type { Estimate } from '../view/proposal';

const RECENT_RUNS = 20;
const FIRST_GUESS_USD = 1;

/** What a task is expected to cost with each agent. */
export function estimator(repository: Repository, { planloom, budgets }: Config) {
  const estimates = new Map<string, Estimate>();
  let earlier: TaskState[] | undefined;
  const estimate = (agent: string): Estimate => {
    const set = planloom.agents[agent]?.estimateUSD;
    if (set !== undefined) return { agent, usd: set, source: 'config', tasks: 0, capped: false };
    earlier ??= runFolders(stateFolderOf(repository))
      .slice(0, RECENT_RUNS)
      .flatMap((folder) => readableState(folder) ?? [])
      .flatMap(everyTaskEver);
    const costs = earlier
      .filter(({ task }) => task.agent === agent)
      .flatMap(({ completed }) => completed?.actual_cost_usd ?? []);
    const usual = median(costs) ?? (runsScripts(agent) ? 0 : FIRST_GUESS_USD);
    // Capped, so that a guess never refuses a task. Only an estimate that the user set can.
    const usd = Math.min(usual, budgets.perSubagentUSD ?? Infinity);
    const source = costs.length > 0 ? 'history' : runsScripts(agent) ? 'no-model' : 'guess';
    return { agent, usd, source, tasks: costs.length, capped: usd < usual };
  };
  return (agent: string) => entryOf(estimates, agent, () => estimate(agent));
}

function median(values: number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : roundUSD((low + high) / 2);
}
