import type { JobProgress, JobStatus } from '../../jobs/job';
import type { JobSite } from '../context/jobs';
import type { Ending } from '../core/completion';
import type { Event } from '../core/events';
import type { RunState, TaskState } from '../core/state';
import type { Rebased, Rejection } from '../landing/land';

export type OnProgress = (progress: JobProgress) => void;

/** All that the loop does to the world. The simulator gives it a made-up one. */
export interface Effects {
  state: RunState;
  now(): number;
  /** If it throws, nothing has happened. */
  record(event: Event): void;
  /** Where the log cannot be written, only the state hears of the event. */
  recordOrRemember(event: Event): void;
  /** Names the full disk, if one is. */
  fullDisk(): string | null;
  hideSecrets(text: string): string;

  startFor(task: TaskState, earlyBase?: string): { folder: string; base: string };
  /** Begins to set up the worktree of a task that cannot start yet. Nothing waits for it. */
  prepareWorktree(task: TaskState, slot: number): void;
  openWorktree(site: JobSite): Promise<void>;
  launchTurn(site: JobSite, capUSD: number | null): Promise<void>;
  launchReview(site: Omit<JobSite, 'cwd'>, capUSD: number | null): Promise<void>;
  /** Waits for the end of the task's running turn or review, and stops it when `signal` aborts. */
  follow(task: TaskState, signal: AbortSignal, onProgress: OnProgress): Promise<JobStatus>;
  /** Commits what the task's worktree holds, and records what came of that. */
  complete(task: TaskState, ending: Ending): Promise<void>;

  /** Onto `ahead`, or with none onto the branch. */
  rebase(task: TaskState, ahead: string | null): Promise<Rebased | Rejection>;
  verify(
    task: TaskState,
    rebased: Rebased,
    slot: number,
    signal: AbortSignal,
  ): Promise<Rebased | Rejection>;
  /** False if someone else moved the branch first. */
  move(task: TaskState, rebased: Rebased): Promise<boolean>;

  finish(outcome: 'halted' | 'succeeded', isCancelled: () => boolean): Promise<void>;
}

/** On a full disk a step is left as it is, for a resume to repeat, and no task is failed for it. */
export function requireRoom(effects: Effects): void {
  const problem = effects.fullDisk();
  if (problem) throw new Error(problem);
}
