import { changesBetween, commitsBetween, pathsOf } from '../../git/changes';
import type { Git } from '../../git/git';
import { abortReplay, commitsSince, replay } from '../../git/replay';
import { needsNoMerging, transplant } from '../../git/transplant';
import { checkOut, removeStaleLocks } from '../../git/worktrees';
import { recordConflict } from '../conflicts/record';
import { failed, TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import type { EventOf } from '../core/events';
import type { TaskState } from '../core/state';
import { saveTaskWork } from '../worktrees/save';
import type { Worktrees } from '../worktrees/worktrees';
import { ensureBranch, moveBranch } from './branch';
import { verify } from './verify';

type Completed = EventOf<'task.completed'>;

/** The one way onto the feature branch. It is all or nothing. */
export async function land(run: Run, worktrees: Worktrees, task: TaskState): Promise<void> {
  const { completed } = task;
  const task_id = task.task.id;
  if (!completed) return;
  if (completed.has_merges && !run.config.concurrency.allowMergeCommitsInTasks) {
    const reason = 'Its branch holds a merge commit, and allowMergeCommitsInTasks is off.';
    return run.record({ event: 'task.merge_aborted', task_id, reason });
  }
  try {
    for (let landed = false; !landed;) {
      const onto = await ensureBranch(run);
      const commit_shas = await combine(run, worktrees, task, completed, onto);
      if (!commit_shas) return;
      const sha = commit_shas.at(-1) ?? onto;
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

/** The task's commits on top of `onto`, verified. Null at a conflict, which is recorded. */
async function combine(
  run: Run,
  worktrees: Worktrees,
  task: TaskState,
  completed: Completed,
  onto: string,
): Promise<string[] | null> {
  const { commit_shas, base_sha, has_merges, task_branch_tip_sha: tip } = completed;
  const fitsAsItIs = base_sha === onto && !has_merges;
  const verifies = Boolean(run.config.planloom.verify);
  if (commit_shas.length === 0 || (fitsAsItIs && !verifies)) return commit_shas;
  const copies = verifies ? null : await copyIfApart(run, completed, onto);
  if (copies) return copies;

  const dedicated = run.config.concurrency.useDedicatedMergeWorktree;
  const start = fitsAsItIs ? tip : onto;
  const git = dedicated
    ? await worktrees.integration.at(start)
    : await borrow(run, worktrees, task, tip);
  try {
    if (!dedicated) await checkOut(git, start);
    const clash = fitsAsItIs ? null : await replay(git, commit_shas);
    if (clash) {
      if (await isThereAlready(git, completed, onto)) return [];
      await worktrees.own.ensure(task, tip);
      await recordConflict(run, task, clash, onto);
      await abortReplay(git);
      return null;
    }
    const commits = fitsAsItIs ? commit_shas : await commitsSince(git, onto);
    const sha = commits.at(-1) ?? onto;
    if (verifies && commits.length > 0) await verify(run, task, git, { onto, sha });
    else if (dedicated) worktrees.integration.leftCleanAt(sha);
    return commits;
  } finally {
    if (!dedicated) await giveBack(git, completed);
  }
}

/** Most tasks touch nothing that landed while they ran, and so need no worktree to land. */
async function copyIfApart({ git, repository }: Run, completed: Completed, onto: string) {
  const [meanwhile, commits] = await Promise.all([
    changesBetween(git, completed.base_sha, onto),
    commitsBetween(git, completed.base_sha, completed.task_branch_tip_sha),
  ]);
  const apart = !completed.has_merges && needsNoMerging(meanwhile, commits);
  return apart ? transplant(repository, onto, commits) : null;
}

/** Steps that clash on the way to a result that has landed already are no conflict. */
async function isThereAlready(git: Git, completed: Completed, onto: string): Promise<boolean> {
  const differing = new Set(
    pathsOf(await changesBetween(git, onto, completed.task_branch_tip_sha)),
  );
  return !completed.changed_files.some((path) => differing.has(path));
}

async function borrow(run: Run, worktrees: Worktrees, task: TaskState, tip: string): Promise<Git> {
  const folder = await worktrees.own.ensure(task, tip);
  const reason = `Changes in the worktree of task ${task.task.id} that were not part of it`;
  removeStaleLocks(run.repository, folder);
  const git = run.git.at(folder);
  if (await saveTaskWork(run, task, reason, tip)) await git.run(['clean', '-ffdq']);
  await abortReplay(git);
  return git;
}

async function giveBack(git: Git, { task_branch_tip_sha, task_branch_name }: Completed) {
  await checkOut(git, task_branch_tip_sha, task_branch_name);
  await git.run(['clean', '-ffdq']);
}
