import type { Commit } from '../../git/changes';
import type { JobSite } from '../context/jobs';
import type { TaskState } from '../core/state';

/** A task's work, as commits on its branch. */
export interface Collected {
  folder: string;
  base: string;
  tip: string;
  commits: Commit[];
  changed: string[];
}

/** Where agents work: a worktree each, or one that `in-process` workstreams share. */
export interface TaskWorktree {
  /** Makes the worktree ready for the task's agent. What was there before is saved first. */
  open(site: JobSite): Promise<void>;
  /** `message` is the agent's, for what it left uncommitted. */
  collect(task: TaskState, message?: string): Promise<Collected>;
}

export function startOf({ started, task }: TaskState) {
  if (!started) throw new Error(`Task ${task.id} has not started.`);
  return { folder: started.worktree_path, base: started.base_sha, branch: started.branch };
}
