import type { AgentSession, AgentWork, ClosingReport, JobEnd } from '../agents/agent';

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

/** `lost`: no supervisor lives and none recorded an end, or the job never started. */
export type JobStatus =
  ({ state: 'running' | 'lost' } & JobProgress) | ({ state: 'ended' } & JobOutcome);

export const interruptionOf = (status: JobStatus) =>
  status.state === 'ended' ? status.interruption : undefined;

/** Goes to a supervisor as one line on its stdin, so the environment never touches the disk. */
export interface Order {
  job: Job;
  engineEnv: NodeJS.ProcessEnv;
}

/** A supervisor's answers, one character each: it has the job; it is ready for another. */
export const TAKEN = 't';
export const FREE = 'f';
