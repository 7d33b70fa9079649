import type { Git } from '../../git/git';
import { TaskFailure } from '../context/failure';
import { runCommand } from '../context/jobs';
import type { Run } from '../context/run';
import type { TaskState } from '../core/state';
import { dependenciesChanged } from '../worktrees/manifests';
import { setUpWorktree, copyIncluded } from '../worktrees/set-up';

/** Runs `verify` on the feature tip plus the task, which `git`'s worktree holds. */
export async function verify(
  run: Run,
  task: TaskState,
  git: Git,
  { onto, sha }: { onto: string; sha: string },
): Promise<void> {
  // `verify` gets the slot after the agents', so that ports derived from the slot do not collide.
  const site = { task, slot: run.state.spec.concurrency, cwd: git.cwd };
  const setUp = run.worktreesSetUp.has(git.cwd) && run.state.setUps.get(git.cwd);
  // What `setup` made and git does not ignore is cleaned away before each landing.
  const ready = setUp && !setUp.trees && !(await dependenciesChanged(git, setUp.base_sha, sha));
  try {
    if (ready) await copyIncluded(run, git.cwd);
    else await setUpWorktree(run, site, sha);
    await runCommand(run, 'verify', site);
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    // Another attempt starts from the combined tree, where the failure shows.
    const carry = { base_sha: onto, tip_sha: sha };
    throw new TaskFailure(error.type, error.message, { ...error.details, carry });
  }
}
