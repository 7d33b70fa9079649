/** The keys of `guardrail.config.yaml` that programs may rely on, with their defaults filled in. */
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
  command?: string[];
  protocol?: 'acp';
  abilities?: { read?: boolean; web?: boolean; mcp?: boolean; skills?: boolean; network?: boolean };
  capTokens?: number;
  model?: string;
  args?: string[];
  estimateUSD?: number;
  /** US dollars for a million tokens. */
  prices?: {
    input: number;
    output: number;
    cacheRead?: number;
    cacheWrite?: number;
    cacheWrite1h?: number;
  };
}
