import type { AgentSession, AgentWork, ClosingReport, JobEnd } from '../agents/agent';
import { formatCost, formatDuration, formatTokens } from '../base/words';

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

export interface JobProgress {
  /** Null when it cannot be known, which is never the same as 0. */
  costUSD: number | null;
  /** One line on what the agent did last. */
  activity: string | null;
  session?: AgentSession;
}

export interface JobOutcome extends JobProgress {
  end: JobEnd;
  endedAt: string;
  deniedTools: string[];
  /** The agent's closing message, if it gave one. */
  answer: string | null;
  report?: ClosingReport;
  /** Why a job that nobody asked to stop has ended as `stopped`, such as an eviction. */
  interruption?: string;
}

/** `lost` means that the supervisor died without recording an outcome, or the job never started. */
export type JobStatus =
  ({ state: 'running' | 'lost' } & JobProgress) | ({ state: 'ended' } & JobOutcome);

export const interruptionOf = (status: JobStatus) =>
  status.state === 'ended' ? status.interruption : undefined;

/** A sentence on why a job did not succeed. `subject` names it, as in "The reviewer". */
export function describeEnd(
  subject: string,
  status: JobStatus,
  timeoutMs: number,
  capUSD?: number | null,
): string {
  if (status.state !== 'ended') return `${subject}'s supervisor died.`;
  const { end, costUSD } = status;
  if (end.kind === 'failed') return `${subject} failed: ${end.message}`;
  if (end.kind === 'timeout')
    return `${subject} was stopped after ${formatDuration(timeoutMs)} (perSubagentTimeoutMs).`;
  if (end.kind !== 'over-cap') return `${subject} was stopped.`;
  if (end.capTokens)
    return `${subject} was stopped after its capTokens of ${formatTokens(end.capTokens)}.`;
  return `${subject} was stopped at ${formatCost(costUSD)}, past the cap${capUSD ? ` of ${formatCost(capUSD)}` : ''}.`;
}

export const hasSucceeded = (status: JobStatus): status is JobStatus & { state: 'ended' } =>
  status.state === 'ended' && status.end.kind === 'succeeded';

/** Goes to a supervisor as one line on its stdin, so the environment never touches the disk. */
export interface Order {
  job: Job;
  engineEnv: NodeJS.ProcessEnv;
}

/**
 * A supervisor's one-character replies: `TAKEN` when it has the job, `FREE` when it can take
 * another.
 */
export const TAKEN = 't';
export const FREE = 'f';

/** What a runner may need to know of the worktree that a job runs in. */
export interface Site {
  cwd: string;
  purpose: 'turn' | 'review' | 'setup' | 'verify';
  /** The files that the task says it writes. They are its work even where git ignores them. */
  writes: string[];
  /** Aborted when the job is no longer wanted. */
  signal: AbortSignal;
  /** Called with the reason why the job has not started yet. */
  onWait: (reason: string) => void;
}

/**
 * Where jobs run. Once a job has started, `readJob`, `watchJob` and `stopJob` need only its folder,
 * whichever runner started it.
 */
export interface Runner {
  /**
   * Prepares a place to run the worktree's jobs. `isBare` means that `setup` has not run there,
   * even if it ran in an earlier place.
   */
  prepare(site: Site): Promise<{ isBare: boolean }>;
  start(job: Job, site: Site): Promise<void>;
  /** For a runner with its own copy of the worktree, which alone holds the ignored files. */
  copy?: {
    /** Deletes the untracked files before the next job, except those that match `spared`. */
    deleteUntracked(cwd: string, spared: string[]): void;
    /**
     * Whether the copy has an untracked file, other than included files and those that match
     * `spared`.
     */
    hasUntracked(cwd: string, spared: string[]): Promise<boolean>;
  };
}

/** The runner itself failed. This does not fail a task: the run halts, and can be resumed. */
export class RunnerError extends Error {}
