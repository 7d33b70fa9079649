import type { Git } from '../../git/git';
import { runCommand, type JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { dependenciesChanged } from '../worktrees/manifests';
import { setUpWorktree, copyIncluded } from '../worktrees/set-up';

/** Runs `verify` on the commit that `git`'s worktree holds. */
export async function verify(run: Run, where: Omit<JobSite, 'cwd'>, git: Git, sha: string) {
  // Its slots follow the agents', so that ports derived from the slot do not collide.
  const site = { ...where, slot: run.state.spec.concurrency + where.slot, cwd: git.cwd };
  const setUp = run.worktreesSetUp.has(git.cwd) && run.state.setUps.get(git.cwd);
  // What `setup` made and git does not ignore is cleaned away before each landing.
  const ready = setUp && !setUp.trees && !(await dependenciesChanged(git, setUp.base_sha, sha));
  if (ready) await copyIncluded(run, git.cwd);
  else await setUpWorktree(run, site, sha);
  await runCommand(run, 'verify', site);
}
