// The worktree where a branch catches up with its base. After a conflict it holds the user's work.
import { rmSync } from 'node:fs';
import { isAncestor } from '../../git/refs';
import { snapshot } from '../../git/snapshot';
import { commitTree } from '../../git/trees';
import { checkOut, isWorktree, registerWorktree, removeWorktree } from '../../git/worktrees';
import type { Run } from '../context/run';
import { baseConflictReport, makeIgnoredFolder, mergeWorktree } from '../storage/paths';
import { keepCommit } from '../worktrees/save';

export const hasResolution = ({ repository, state }: Run) =>
  Boolean(state.merging?.index_stages.length) && isWorktree(repository, mergeWorktree(state));

export async function makeWorktree(run: Run, sha: string): Promise<void> {
  const folder = mergeWorktree(run.state);
  makeIgnoredFolder(run.state.worktreesPath);
  await registerWorktree(run.repository, folder, sha);
  await checkOut(run.git.at(folder), sha);
}

/**
 * Removes the merge worktree, after saving any of the user's work there that `merged` does not
 * contain.
 */
export async function removeMergeWorktree(run: Run, merged: string | null = null): Promise<void> {
  const folder = mergeWorktree(run.state);
  if (hasResolution(run)) {
    const git = run.git.at(folder);
    const [head = '', committed] = await git.list(['rev-parse', 'HEAD', 'HEAD^{tree}']);
    const { tree } = await snapshot(run.repository, folder, { tracked: head, without: [] });
    if (tree !== committed || !merged || !(await isAncestor(git, head, merged))) {
      const reason = `Work on the conflict with ${run.state.spec.baseBranch} that was not merged`;
      const sha = await commitTree(git, { tree, parents: [head], message: reason, unsigned: true });
      await keepCommit(run, sha, { name: 'merge', taskId: null, reason });
    }
  }
  await removeWorktree(run.repository, folder);
  rmSync(baseConflictReport(run.folder), { force: true });
}

/** Gives up the merge that has begun, if any. */
export async function dropMerge(run: Run): Promise<void> {
  await removeMergeWorktree(run);
  if (run.state.merging) run.report({ event: 'run.merge_dropped' });
}
