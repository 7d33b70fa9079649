// An imported worktree has its task's work, but neither the included files nor the output of
// `setup`. It gets those before its next turn, since nothing may run until the import is approved.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitTree } from '../../git/trees';
import { adminFolderOf } from '../../git/worktrees';
import type { JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { workIn } from './save';
import { setUpWorktree } from './set-up';

/** The marker is kept in the worktree's git folder, so that it is removed with the worktree. */
function markerOf({ repository }: Run, folder: string): string | null {
  const admin = adminFolderOf(repository, folder);
  return admin && join(admin, 'planloom-imported');
}

export function markImported(run: Run, folder: string, head: string): void {
  const marker = markerOf(run, folder);
  if (marker) writeFileSync(marker, '');
  // A worktree with this record counts as used, so its ignored files are known to be the agent's.
  run.report({
    event: 'run.worktree_set_up',
    worktree_path: folder,
    base_sha: head,
    included: [],
    trees: null,
  });
}

export async function setUpIfImported(run: Run, site: JobSite): Promise<void> {
  const marker = markerOf(run, site.cwd);
  if (!marker || !existsSync(marker)) return;
  if (!run.worktreesSetUp.has(site.cwd)) {
    const head = await run.git.at(site.cwd).run(['rev-parse', 'HEAD']);
    // With the uncommitted work as its base, only what `setup` changes counts as its output.
    const work = {
      tree: await workIn(run, site.cwd, head),
      parents: [head],
      message: 'Uncommitted work',
    };
    await setUpWorktree(run, site, await commitTree(run.git, { ...work, unsigned: true }));
  }
  rmSync(marker);
}
