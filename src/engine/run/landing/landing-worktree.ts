import type { Git } from '../../git/git';
import { abortReplay } from '../../git/replay';
import { checkOut, removeStaleLocks } from '../../git/worktrees';
import type { Run } from '../context/run';
import type { EventOf } from '../core/events';
import type { TaskState } from '../core/state';
import type { Integration } from '../worktrees/integration';
import { saveTaskWork } from '../worktrees/save';
import type { Worktrees } from '../worktrees/worktrees';

/** A completed task on its way to the feature branch. */
export interface Landing {
  run: Run;
  worktrees: Worktrees;
  task: TaskState;
  completed: EventOf<'task.completed'>;
}

/**
 * Calls `use` in a clean worktree at `sha`. That is `integration` or, with
 * `useDedicatedMergeWorktree` off, the task's own, which goes back to its branch afterwards.
 */
export async function inLandingWorktree<T>(
  { run, worktrees, task, completed }: Landing,
  integration: Integration,
  sha: string,
  use: (git: Git) => Promise<T>,
): Promise<T> {
  if (run.config.concurrency.useDedicatedMergeWorktree) {
    return use(await integration.at(sha));
  }
  const tip = completed.task_branch_tip_sha;
  const git = run.git.at(await worktrees.own.ensure(task, tip));
  const reason = `Changes in the worktree of task ${task.task.id} that were not part of it`;
  removeStaleLocks(run.repository, git.cwd);
  if (await saveTaskWork(run, task, reason, tip)) await git.run(['clean', '-ffdq']);
  await abortReplay(git);
  try {
    await checkOut(git, sha);
    return await use(git);
  } finally {
    await checkOut(git, tip, completed.task_branch_name);
    await git.run(['clean', '-ffdq']);
  }
}
