import type { Mode } from './graph';

/** The most workstreams in one wave, and so the most agents that a team runs at once. */
export const WAVE_LIMIT = 4;

export interface ConcurrencyLimits {
  maxParallelSubagents: number;
  providerRateLimitConcurrency?: number;
  /** The tasks that are left to run. */
  taskCount: number;
  /** `graph` unless given. */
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
