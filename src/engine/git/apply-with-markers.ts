import { GitError, type Git } from './git';
import { unmergedStages } from './replay';
import { commitTree } from './trees';

/**
 * Applies the change from `base` to `tip` to the worktree's files, with markers where it conflicts.
 * HEAD and the index stay as they are, so an agent that cannot run git can still resolve it.
 */
export async function applyWithMarkers(git: Git, base: string, tip: string): Promise<void> {
  const change = { tree: `${tip}^{tree}`, parents: [base], message: 'your work', unsigned: true };
  try {
    await git.run(['cherry-pick', '--no-commit', await commitTree(git, change)]);
  } catch (error) {
    if (!(error instanceof GitError) || (await unmergedStages(git)).length === 0) throw error;
  }
  await git.run(['reset', '-q']);
}
