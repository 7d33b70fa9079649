// A landing is rebase, check, move. All of a task lands or none of it.
import { recordConflict } from '../conflicts/record';
import { failed, TaskFailure } from '../context/failure';
import type { Verified } from '../core/events';
import { ensureBranch, moveBranch } from './branch';
import { inLandingWorktree, type Landing } from './landing-worktree';
import { rebase } from './rebase';
import { verify } from './verify';

/** A task's commits on top of `onto`. */
export interface Rebased {
  onto: string;
  commits: string[];
  verified?: Verified;
}

/** Why a task cannot land there. It is logged only if `onto` does become the branch's tip. */
export interface Rejection {
  record(): void | Promise<void>;
}

export const tipOf = ({ commits, onto }: Rebased) => commits.at(-1) ?? onto;

/** With no `ahead`, onto the branch as it is now. */
export async function rebaseTask(
  landing: Landing,
  ahead: string | null,
): Promise<Rebased | Rejection> {
  const { run, worktrees, task, completed } = landing;
  if (completed.has_merges && !run.config.concurrency.allowMergeCommitsInTasks) {
    const reason = 'Its branch holds a merge commit, and allowMergeCommitsInTasks is off.';
    return {
      record: () => run.record({ event: 'task.merge_aborted', task_id: task.task.id, reason }),
    };
  }
  const onto = ahead ?? (await ensureBranch(run));
  const result = await rebase(landing, onto);
  if (Array.isArray(result)) return { onto, commits: result };
  return {
    async record() {
      await worktrees.own.ensure(task, completed.task_branch_tip_sha);
      await recordConflict(run, task, result, onto);
    },
  };
}

const FAILS_WITHOUT = 'The verify command fails on the branch without this task too.';

export async function checkTask(
  landing: Landing,
  rebased: Rebased,
  { slot, signal }: { slot: number; signal: AbortSignal },
): Promise<Rebased | Rejection> {
  const { run, worktrees, task } = landing;
  const { onto } = rebased;
  const failureAt = async (sha: string) => {
    run.verdicts.set(sha, true);
    try {
      await inLandingWorktree(landing, worktrees.forVerify(slot), sha, (git) =>
        verify(run, { task, slot, signal }, git, sha),
      );
      return null;
    } catch (error) {
      run.verdicts.delete(sha);
      if (!(error instanceof TaskFailure)) throw error;
      run.verdicts.set(sha, false);
      return error;
    }
  };
  const start = new Date().toISOString();
  const failure = await failureAt(tipOf(rebased));
  const verified = { start, end: new Date().toISOString() };
  if (!failure) return { ...rebased, verified };

  const wasVerify = failure.type === 'verify_failed';
  if (wasVerify && !run.verdicts.has(onto)) await failureAt(onto);
  return {
    record() {
      const failsWithout = wasVerify && run.verdicts.get(onto) === false;
      if (failsWithout)
        run.note(`Task ${task.task.id}: ${FAILS_WITHOUT} The fault may not be the task's.`);
      const message = failsWithout ? `${FAILS_WITHOUT}\n${failure.message}` : failure.message;
      // A further turn starts from the combined tree, where the failure shows.
      const carry = { base_sha: onto, tip_sha: tipOf(rebased) };
      const whole = new TaskFailure(failure.type, message, { ...failure.details, carry, verified });
      run.record(failed(run, task, whole, { actual_cost_usd: task.attemptUSD }));
    },
  };
}

/** False if someone else moved the branch first. */
export async function moveToTask({ run, worktrees, task }: Landing, rebased: Rebased) {
  const { onto, commits, verified } = rebased;
  const sha = tipOf(rebased);
  const moved = await moveBranch(run, onto, sha, {
    event: 'task.merged',
    task_id: task.task.id,
    feature_branch_sha_after_merge: sha,
    verified,
    commit_shas: commits,
  });
  if (moved) run.inBackground(worktrees.own.release(task));
  return moved;
}
