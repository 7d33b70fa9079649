import type { JobProgress, JobStatus } from '../../jobs/job';
import type { Attempt } from '../context/failure';
import type { JobSite } from '../context/jobs';
import type { Event } from '../core/events';
import type { RunState, TaskState } from '../core/state';

/** All that the loop does to the world. The simulator gives it a made-up one. */
export interface Effects {
  state: RunState;
  /** If it throws, nothing has happened. */
  record(event: Event): void;
  /** Where the log cannot be written, only the state hears of the event. */
  recordOrRemember(event: Event): void;
  /** Names the full disk, if one is. */
  fullDisk(): string | null;
  hideSecrets(text: string): string;

  startFor(task: TaskState): { folder: string; base: string };
  openWorktree(site: JobSite): Promise<void>;
  launchAgent(site: JobSite, capUSD: number | null): Promise<void>;
  followAgent(task: TaskState, onProgress: (progress: JobProgress) => void): Promise<JobStatus>;
  /** Commits what the agent left, and records the task as completed or failed. */
  complete(task: TaskState, attempt: Attempt): Promise<void>;
  land(task: TaskState): Promise<void>;
  /** Stops every job in flight. */
  stop(): void;
  finish(outcome: 'halted' | 'succeeded', isCancelled: () => boolean): Promise<void>;
}
