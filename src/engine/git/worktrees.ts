import { randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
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

/** Whether a checkout into it was ever finished. */
export function isWorktree(repository: Repository, folder: string): boolean {
  const admin = adminFolderOf(repository, folder);
  const linked = isFolder(folder) && existsSync(join(folder, '.git'));
  return linked && admin !== null && existsSync(join(admin, 'index'));
}

/** A sparse worktree would pass over what an agent writes outside its patterns. */
const WHOLE = { config: { 'core.sparseCheckout': 'false' } };

/** An empty worktree. Only this much waits in the queue: filling it does not. */
export const registerWorktree = ({ git, queue }: Repository, folder: string, sha: string) =>
  queue(() => git.run(['worktree', 'add', '-q', '--no-checkout', '--detach', folder, sha], WHOLE));

/** Within its folder. It does what `git worktree move` does, without a process or the queue. */
export function renameWorktree(repository: Repository, from: string, to: string): void {
  const admin = adminFolderOf(repository, from);
  if (!admin) throw new Error(`${from} is not a worktree.`);
  const [record, draft] = [join(admin, 'gitdir'), join(admin, 'gitdir.new')];
  const link = readFileSync(record, 'utf8').replace(/[^/]+(?=\/\.git\s*$)/, () => basename(to));
  writeFileSync(draft, link);
  renameSync(from, to);
  renameSync(draft, record);
}

/** Overwrites what the worktree holds. */
export const checkOut = (git: Git, sha: string, branch: string | null = null) =>
  git.run(['checkout', '-q', '--force', ...(branch ? ['-B', branch] : ['--detach']), sha, '--']);

/** Begins the name of a folder that holds nobody's work. */
export const SCRATCH_PREFIX = '_';

/** Deletes links, never what they point to. Other worktrees' records are not pruned. */
export async function removeWorktree(repository: Repository, folder: string): Promise<void> {
  const admin = adminFolderOf(repository, folder);
  await removeFolder(folder, join(dirname(folder), SCRATCH_PREFIX + randomUUID().slice(0, 8)));
  if (!admin) return;
  await repository.queue(async () => {
    // Git passes over a record without this file, so it never reads half of one.
    rmSync(join(admin, 'gitdir'), { force: true });
    await rm(admin, { recursive: true, force: true });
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
