import { groupBy } from '../../base/collections';
import { count } from '../../base/words';
import type { Graph, Mode } from './graph';
import { levelsOf } from './order';

/**
 * A dependency that is not among the tasks is ignored, so a caller can leave out tasks that have
 * landed.
 */
type Tasks = readonly { id: string; needs: readonly (string | { id: string })[] }[];

const edgesOf = (tasks: Tasks) =>
  tasks.flatMap(({ id, needs }) =>
    needs.map((need) => ({ id, need: typeof need === 'string' ? need : need.id })),
  );

const idsOf = (tasks: Tasks) => tasks.map(({ id }) => id);

function dependentsIn(tasks: Tasks) {
  const edges = groupBy(edgesOf(tasks), ({ need }) => need);
  return (need: string) => edges.get(need)?.map(({ id }) => id) ?? [];
}

/** The graph's levels, each in written order. */
export function tiersOf(tasks: Tasks): string[][] {
  const edges = groupBy(edgesOf(tasks), ({ id }) => id);
  const levels = levelsOf(idsOf(tasks), (id) => edges.get(id)?.map(({ need }) => need) ?? []);
  const tiers = groupBy(idsOf(tasks), (id) => levels.get(id) ?? 0);
  return [...tiers].sort(([a], [b]) => a - b).map(([, ids]) => ids);
}

/** For each task, how many tasks lie on the longest chain that starts with it, itself included. */
export function remainingLengths(tasks: Tasks): Map<string, number> {
  const levels = levelsOf(idsOf(tasks).reverse(), dependentsIn(tasks));
  return new Map(tasks.map(({ id }) => [id, (levels.get(id) ?? 0) + 1]));
}

/** Returns the longest chain of tasks, in the order that they run. Written order breaks ties. */
export function criticalPath(tasks: Tasks): string[] {
  const [lengths, dependentsOf] = [remainingLengths(tasks), dependentsIn(tasks)];
  const path: string[] = [];
  let candidates = idsOf(tasks);
  for (let left = Math.max(0, ...lengths.values()); left > 0; left--) {
    const next = candidates.find((id) => lengths.get(id) === left);
    if (next === undefined) break;
    path.push(next);
    candidates = dependentsOf(next);
  }
  return path;
}

/** Summarizes a graph, as in "6 tasks in 3 tiers, up to 3 at once". */
export function describeShape({ mode, tasks, workstreams, concurrency }: Graph): string {
  const pending = tasks.filter(({ done }) => !done);
  const done = tasks.length - pending.length;
  const size = count(tasks.length, 'task') + (done > 0 ? ` (${done} done)` : '');
  if (pending.length === 0 || tasks.length === 1) return size;
  const tiers = tiersOf(pending);
  const serial = concurrency === 1 || tiers.length === pending.length;
  const widest = Math.max(...tiers.map((tier) => tier.length));
  const pace = serial ? 'one at a time' : `up to ${Math.min(concurrency, widest)} at once`;
  if (mode === 'team') {
    const waves = count(new Set(workstreams.map(({ wave }) => wave)).size, 'wave');
    return `${size}, ${count(workstreams.length, 'workstream')} in ${waves}, ${pace}`;
  }
  return serial ? `${size}, ${pace}` : `${size} in ${count(tiers.length, 'tier')}, ${pace}`;
}

/** The most workstreams in one wave, and so the most agents that a team runs at once. */
export const WAVE_LIMIT = 4;

export interface ConcurrencyLimits {
  maxParallelSubagents: number;
  providerRateLimitConcurrency?: number;
  /** The tasks that are left to run. */
  taskCount: number;
  /** Defaults to `graph`. */
  mode?: Mode;
}

const MODE_LIMITS = { sequential: 1, solo: 1, team: WAVE_LIMIT, graph: Infinity };

/** How many agents run at once: the lowest of the limits, and at least 1. */
export function effectiveConcurrency({
  maxParallelSubagents,
  providerRateLimitConcurrency = Infinity,
  taskCount,
  mode = 'graph',
}: ConcurrencyLimits): number {
  const limits = [maxParallelSubagents, providerRateLimitConcurrency, taskCount, MODE_LIMITS[mode]];
  return Math.max(1, Math.min(...limits));
}
