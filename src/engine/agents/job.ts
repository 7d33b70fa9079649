import type { AgentSettings } from '../config/config';
import type { GraphTask } from '../plan/graph';

/** Something that runs under a supervisor: an agent, or the `setup` or `verify` command. */
export interface Job {
  /** Where its log and records go. New for each job, and unique to it. */
  folder: string;
  cwd: string;
  work: AgentWork | { kind: 'command-line'; line: string };
  /** Added to the engine's environment, which is never written to disk. */
  env: Record<string, string>;
  /** Values to hide in its log and messages, besides those of the environment's keys. */
  secrets?: string[];
  timeoutMs: number;
  killGraceMs: number;
  capUSD: number | null;
}

export interface AgentWork {
  kind: 'agent';
  agent: string;
  settings: AgentSettings;
  prompt: string;
  /** A `subagent_type` that names no agent. */
  role: string | null;
  scripts: GraphTask['scripts'];
  /** The declared writes, for agents that protect some folders unless told otherwise. */
  writes: string[];
  /** `no-git` is for a shared worktree; `read-only` is for reviews. */
  access: 'edit' | 'no-git' | 'read-only';
}

export type FailureCause = 'not-logged-in' | 'usage-limit' | 'api-error' | 'tools-denied' | 'crash';

export type JobEnd =
  | { kind: 'succeeded' }
  | { kind: 'failed'; cause: FailureCause; message: string }
  | { kind: 'timeout'; signal: string }
  | { kind: 'over-cap' }
  | { kind: 'stopped' };

export interface JobProgress {
  /** Null when it cannot be known, which is never the same as 0. */
  costUSD: number | null;
  /** One line on what the agent did last. */
  activity: string | null;
}

export interface JobOutcome extends JobProgress {
  end: JobEnd;
  endedAt: string;
  deniedTools: string[];
  /** The agent's closing message, if it gave one. */
  answer: string | null;
}

/** `lost`: no supervisor lives and none recorded an end, or the job never started. */
export type JobStatus =
  ({ state: 'running' | 'lost' } & JobProgress) | ({ state: 'ended' } & JobOutcome);

/** What the proposal and `doctor` say about an agent. Finding it out starts no model call. */
export interface AgentInfo {
  name: string;
  /** Why it cannot run, and what to do. */
  problem: string | null;
  /** The names of the environment's API keys that it would bill. */
  billedKeys: string[];
  /** Why a cap cannot be enforced on it. */
  capCaveat: string | null;
  /** One sentence on what it is allowed to do. */
  permissions: string;
}
