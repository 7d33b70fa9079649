import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { entryOf } from '../plan/graph/collections';
import type { Git } from './git';
import type { Repository } from './repository';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

const hooksFolders = new WeakMap<Repository, Promise<string | null>>();

/** Whether a commit in this worktree would run a hook. A relative `core.hooksPath` starts there. */
export async function runsCommitHooks(repository: Repository, worktree: Git): Promise<boolean> {
  const configured = await entryOf(hooksFolders, repository, () =>
    repository.git.ask(['config', '--type=path', 'core.hooksPath'], { hooks: true }),
  );
  const folder = resolve(worktree.cwd, configured ?? resolve(repository.commonDir, 'hooks'));
  return COMMIT_HOOKS.some((name) => existsSync(resolve(folder, name)));
}
