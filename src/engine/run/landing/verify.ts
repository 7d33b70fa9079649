import { listOf } from '../../base/words';
import type { Git } from '../../git/git';
import { TaskFailure } from '../context/failure';
import { runCommand, type JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { usesContainers } from '../core/runner';
import { firstSlots } from '../core/slots';
import { leadingOut, workspaceLinks } from '../worktrees/linked-source';
import { renewSetUp } from '../worktrees/renew-set-up';

/** Runs `verify` on the commit that `git`'s worktree holds. */
export async function verify(run: Run, where: Omit<JobSite, 'cwd'>, git: Git, sha: string) {
  const site = { ...where, slot: firstSlots(run.state.spec).verify + where.slot, cwd: git.cwd };
  await renewSetUp(run, site, sha);
  if (!usesContainers(run.config)) requireOwnPackages(run, site.cwd);
  await runCommand(run, 'verify', site);
}

function requireOwnPackages({ state }: Run, folder: string): void {
  const links = leadingOut(workspaceLinks(state.spec.checkout), folder);
  if (links.length === 0) return;
  throw new TaskFailure(
    'setup_failed',
    `Through ${listOf(links.map(({ through }) => through))}, verify would test your checkout's source in place of the task's. Have planloom.setup install the packages, and not link to your node_modules.`,
  );
}
