import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { removeFolder } from '../platform/remove';
import type { Git } from './git';
import type { Repository } from './repository';

export const isFolder = (path: string) =>
  lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

export const entriesOf = (folder: string) => (isFolder(folder) ? readdirSync(folder) : []);

/** Each linked worktree, with where git keeps its HEAD and index. Its own `.git` is not trusted. */
export function linkedWorktrees({ commonDir }: Repository): { folder: string; admin: string }[] {
  return entriesOf(join(commonDir, 'worktrees')).flatMap((name) => {
    const admin = join(commonDir, 'worktrees', name);
    try {
      const link = readFileSync(join(admin, 'gitdir'), 'utf8').trim();
      return { folder: resolve(admin, link, '..'), admin };
    } catch {
      // It is being added or removed.
      return [];
    }
  });
}

export const adminFolderOf = (repository: Repository, folder: string) =>
  linkedWorktrees(repository).find((worktree) => worktree.folder === folder)?.admin ?? null;

/** Whether the folder is a linked worktree whose first checkout finished. */
export function isWorktree(repository: Repository, folder: string): boolean {
  const admin = adminFolderOf(repository, folder);
  const linked = isFolder(folder) && existsSync(join(folder, '.git'));
  return linked && admin !== null && existsSync(join(admin, 'index'));
}

/** A sparse worktree would pass over what an agent writes outside its patterns. */
const WHOLE = { config: { 'core.sparseCheckout': 'false' } };

/** Adds an empty worktree. Its slow checkout is a separate step, so that it need not be queued. */
export const registerWorktree = ({ git, queue }: Repository, folder: string, sha: string) =>
  queue(() => git.run(['worktree', 'add', '-q', '--no-checkout', '--detach', folder, sha], WHOLE));

/** Nothing may exist at `to`: like `mv`, git would move the worktree into it. */
export const moveWorktree = ({ git, queue }: Repository, from: string, to: string) =>
  queue(() => git.run(['worktree', 'move', from, to]));

/** Overwrites what the worktree holds. */
export const checkOut = (git: Git, sha: string, branch: string | null = null) =>
  git.run(['checkout', '-q', '--force', ...(branch ? ['-B', branch] : ['--detach']), sha, '--']);

/** The prefix of folders that hold no work, and can be deleted without being saved. */
export const SCRATCH_PREFIX = '_';

/**
 * Git is left only its record to delete, since it would follow a Windows junction among the files.
 * `worktree prune` is never used: it would also drop the user's worktrees on an unmounted disk.
 */
export async function removeWorktree(repository: Repository, folder: string): Promise<void> {
  await removeFolder(folder, join(dirname(folder), SCRATCH_PREFIX + randomUUID().slice(0, 8)));
  await repository.queue(async () => {
    if (!adminFolderOf(repository, folder)) return;
    // The second `--force` overrides a lock, which an interrupted `worktree add` leaves.
    await repository.git.run(['worktree', 'remove', '--force', '--force', folder]);
  });
}

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
} as const;

/** The git command that stopped half-way in this worktree, if any. */
export function unfinishedOperation(repository: Repository, folder: string) {
  const admin = adminFolderOf(repository, folder);
  const names = admin ? entriesOf(admin) : [];
  return Object.entries(OPERATIONS).find(([name]) => names.includes(name))?.[1] ?? null;
}

/** For a worktree in which nothing runs any more: a killed git leaves these behind. */
export function removeStaleLocks(repository: Repository, folder: string, branch?: string): void {
  const admin = adminFolderOf(repository, folder);
  const locks = admin ? [join(admin, 'index.lock'), join(admin, 'HEAD.lock')] : [];
  if (branch) locks.push(join(repository.commonDir, 'refs/heads', `${branch}.lock`));
  for (const lock of locks) if (existsSync(lock)) rmSync(lock);
}
