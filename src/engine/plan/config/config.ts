export const CONFIG_FILE = 'guardrail.config.yaml';

/** `guardrail.config.yaml` with the defaults of its schema filled in. */
export interface Config {
  configVersion: number;
  concurrency: {
    maxParallelSubagents: number;
    perSubagentTimeoutMs: number;
    assumeIndependentWithoutDependsOn: boolean;
    useDedicatedMergeWorktree: boolean;
    allowMergeCommitsInTasks: boolean;
  };
  budgets: { perRunUSD?: number; perPhaseUSD?: number; perSubagentUSD?: number | null };
  planloom: {
    agent?: string;
    agents: Record<string, AgentSettings>;
    providerRateLimitConcurrency?: number;
    setup?: string;
    verify?: string;
    retries: number;
    keepGoing: boolean;
    killGraceMs: number;
    worktrees: { root: string; include: string[]; keep: string[] };
    sequential: { plan: string; tasks: (string | number)[] }[];
  };
}

export interface AgentSettings {
  /** The argv of an agent of your own, or the executable of a built-in one. */
  command?: string[];
  model?: string;
  /** Added to a built-in agent's command line. */
  args?: string[];
  estimateUSD?: number;
  /** US dollars for a million tokens. */
  prices?: { input: number; output: number; cacheRead?: number; cacheWrite?: number };
}
