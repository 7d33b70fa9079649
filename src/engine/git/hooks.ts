import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { entryOf } from '../base/collections';
import { GitError, type Git } from './git';
import type { Repository } from './repository';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

const hooksFolders = new WeakMap<Repository, Promise<string | null>>();

/** The commit hooks of a worktree or a checkout. A relative `core.hooksPath` starts there. */
export async function commitHooks(repository: Repository, folder: string): Promise<string[]> {
  const configured = await entryOf(hooksFolders, repository, () =>
    repository.git.ask(['config', '--type=path', 'core.hooksPath'], { hooks: true }),
  );
  const hooks = resolve(folder, configured ?? resolve(repository.commonDir, 'hooks'));
  return COMMIT_HOOKS.map((name) => resolve(hooks, name)).filter((hook) => existsSync(hook));
}

export const runsCommitHooks = async (repository: Repository, worktree: Git) =>
  (await commitHooks(repository, worktree.cwd)).length > 0;

/**
 * Commits what is staged, with the user's hooks. A hook that mends files and then fails, as
 * formatters do, gets what a person would give it: the mended files, and a second try.
 */
export async function commitWithHooks(git: Git, message: string, timeoutMs: number) {
  const options = { input: message, hooks: true, timeoutMs };
  const commit = () => git.run(['commit', '-q', '--cleanup=whitespace', '--file=-'], options);
  const names = (...args: string[]) => git.list(['diff', '-z', '--name-only', ...args]);
  try {
    await commit();
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const staged = new Set(await names('--cached'));
    const mended = (await names()).filter((path) => staged.has(path));
    if (mended.length === 0) throw error;
    await git.run(['update-index', '-z', '--remove', '--stdin'], { input: mended.join('\0') });
    await commit();
  }
}
