import type { Job } from './job';

/** What a runner may need to know of the worktree that a job runs in. */
export interface Site {
  cwd: string;
  purpose: 'turn' | 'review' | 'setup' | 'verify';
  /** The files that the task says it writes. They are its work even where git ignores them. */
  writes: string[];
  /** Aborted when the job is no longer wanted. */
  signal: AbortSignal;
  /** Told why the job has not started yet. */
  onWait: (reason: string) => void;
}

/**
 * Where jobs run. A job that has started is known by its folder alone, whichever its runner:
 * `readJob`, `watchJob` and `stopJob` take it from there.
 */
export interface Runner {
  /** Makes a place for the worktree's jobs. `isBare` if it lacks what `setup` left in an earlier one. */
  prepare(site: Site): Promise<{ isBare: boolean }>;
  start(job: Job, site: Site): Promise<void>;
  /** For a runner with its own copy of the worktree, which alone holds the ignored files. */
  copy?: {
    /** Has the next job find no untracked file there, but those that match `spared`. */
    deleteUntracked(cwd: string, spared: string[]): void;
    /** Whether it has an untracked file that is not included, and does not match `spared`. */
    hasUntracked(cwd: string, spared: string[]): Promise<boolean>;
  };
}

/** The runner cannot do its part. That is no failure of a task: the run halts, and can be resumed. */
export class RunnerError extends Error {}
