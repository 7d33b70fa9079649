import type { Git } from '../../git/git';
import { runCommand, type JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { setUpForVerify } from '../worktrees/for-verify';

/** Runs `verify` on the commit that `git`'s worktree holds. */
export async function verify(run: Run, where: Omit<JobSite, 'cwd'>, git: Git, sha: string) {
  // Its slots follow the agents', so that ports derived from the slot do not collide.
  const site = { ...where, slot: run.state.spec.concurrency + where.slot, cwd: git.cwd };
  await setUpForVerify(run, site, git, sha);
  await runCommand(run, 'verify', site);
}
