import type { Git } from '../../git/git';
import type { TaskState } from '../core/state';
import { TaskFailure } from '../failure';
import { runCommand } from '../jobs';
import type { Run } from '../run';
import { furnish, supply } from '../workspaces/furnish';
import { dependenciesChanged } from '../workspaces/manifests';

/** Runs `verify` on the feature tip plus the task, which `git`'s worktree holds. */
export async function verify(
  run: Run,
  task: TaskState,
  git: Git,
  { onto, sha }: { onto: string; sha: string },
): Promise<void> {
  // One past the agents' slots, so that its ports are its own.
  const seat = { task, slot: run.state.spec.concurrency, cwd: git.cwd };
  const setUp = run.furnished.has(git.cwd) && run.state.setUps.get(git.cwd);
  // What `setup` made and git does not ignore is cleaned away before each landing.
  const ready = setUp && !setUp.trees && !(await dependenciesChanged(git, setUp.base_sha, sha));
  try {
    if (ready) await supply(run, git.cwd);
    else await furnish(run, seat, sha);
    await runCommand(run, 'verify', seat);
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    // Another attempt starts from the combined tree, where the failure shows.
    const carry = { base_sha: onto, tip_sha: sha };
    throw new TaskFailure(error.type, error.message, { ...error.details, carry });
  }
}
