import type { Commit } from '../../git/changes';
import type { MergeConflict } from '../../git/replay';
import type { JobSite } from '../context/jobs';
import type { TaskState } from '../core/task';
import type { LeftOut } from './left-out';

/** A task's work as it stands in a worktree. */
export interface Uncollected {
  folder: string;
  base: string;
  /** The agent's last commit, or `base` if it made none. */
  head: string;
  /** The files that the engine is about to commit. */
  uncommitted: string[];
  /** The work as a tree, if the worktree also holds the work of other tasks. */
  tree?: string;
  /** Paths that will be taken out of the agent's commits. */
  leftOut?: LeftOut;
}

/** A task's work, as commits on its branch. */
export interface Collected {
  folder: string;
  base: string;
  tip: string;
  commits: Commit[];
  changed: string[];
}

export interface Collecting {
  /** Runs before anything is committed, and throws if the work fails a check. */
  inspect: (work: Uncollected) => Promise<void>;
  /** The agent's commit message, for what it left uncommitted. */
  message?: string;
}

/**
 * Where agents work: in a worktree for each task, or in the one that `in-process` workstreams
 * share.
 */
export interface TaskWorktree {
  /**
   * Makes the worktree ready for the task's agent, and first saves what was there. Returns the
   * conflicts that a rebase has marked in the files, if it met any.
   */
  open(task: TaskState, site: JobSite): Promise<MergeConflict | null>;
  collect(task: TaskState, how: Collecting): Promise<Collected>;
}

export function startOf({ started, task }: TaskState) {
  if (!started) throw new Error(`Task ${task.id} has not started.`);
  return { folder: started.worktree_path, base: started.base_sha, branch: started.branch };
}
