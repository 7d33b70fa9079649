import { failed, TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import type { TaskState } from '../core/state';
import type { Worktrees } from '../worktrees/worktrees';
import { ensureBranch, moveBranch } from './branch';
import { inLandingWorktree } from './landing-worktree';
import { rebase } from './rebase';
import { verify } from './verify';

/**
 * Lands a task: rebases its commits, checks the result, and moves the feature branch. All of the
 * task lands or none of it. If someone moved the branch meanwhile, it starts over.
 */
export async function land(run: Run, worktrees: Worktrees, task: TaskState): Promise<void> {
  const { completed } = task;
  const task_id = task.task.id;
  if (!completed) return;
  if (completed.has_merges && !run.config.concurrency.allowMergeCommitsInTasks) {
    const reason = 'Its branch holds a merge commit, and allowMergeCommitsInTasks is off.';
    return run.record({ event: 'task.merge_aborted', task_id, reason });
  }
  const landing = { run, worktrees, task, completed };
  try {
    for (let landed = false; !landed;) {
      const onto = await ensureBranch(run);
      const commit_shas = await rebase(landing, onto);
      if (!commit_shas) return;
      const sha = commit_shas.at(-1) ?? onto;
      if (run.config.planloom.verify && commit_shas.length > 0) {
        await inLandingWorktree(landing, sha, (git) => verify(run, task, git, { onto, sha }));
      }
      landed = await moveBranch(run, onto, sha, {
        event: 'task.merged',
        task_id,
        feature_branch_sha_after_merge: sha,
        commit_shas,
      });
    }
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    return run.record(failed(run, task, error, { costUSD: task.attemptUSD }));
  }
  run.inBackground(worktrees.own.release(task));
}
