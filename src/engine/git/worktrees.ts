import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { makeRemovable, removeFolder } from '../platform/disk';
import { execSync, inheritedEnvironment } from '../platform/exec';
import type { Git } from './git';
import type { Repository } from './repository';

export const isFolder = (path: string) =>
  lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Undefined if the path is missing, which includes a folder on the way having become a file. */
export function statsOf(path: string) {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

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

const NEW_WORKTREE = {
  // In a sparse worktree, git would ignore what an agent writes outside the patterns.
  'core.sparseCheckout': 'false',
  // The reflog of its HEAD shows which commits were made in it.
  'core.logAllRefUpdates': 'true',
};

/** Adds an empty worktree. Its slow checkout is a separate step, so that it need not be queued. */
export async function registerWorktree(repository: Repository, folder: string, sha: string) {
  const { git, queue, commonDir } = repository;
  const add = ['worktree', 'add', '-q', '--no-checkout', '--detach', folder, sha];
  await queue(() => git.run(add, { config: NEW_WORKTREE }));
  // git-crypt looks for its keys in each worktree's own git folder.
  const keys = join(commonDir, 'git-crypt');
  const admin = existsSync(keys) && adminFolderOf(repository, folder);
  if (admin) cpSync(keys, join(admin, 'git-crypt'), { recursive: true });
}

/** Nothing may exist at `to`: like `mv`, git would move the worktree into it. */
export const moveWorktree = ({ git, queue }: Repository, from: string, to: string) =>
  queue(() => git.run(['worktree', 'move', from, to]));

/** Checks out a commit, discarding any changes in the worktree. */
export const checkOut = (git: Git, sha: string, branch: string | null = null) =>
  git.run(['checkout', '-q', '--force', ...(branch ? ['-B', branch] : ['--detach']), sha, '--']);

/** Deletes all untracked and ignored files, except those that match a `keep` pattern. */
export async function deleteUntracked(git: Git, keep: string[]): Promise<void> {
  const clean = ['clean', '-ffdxq', ...keep.map((pattern) => `--exclude=${pattern}`)];
  if ((await git.ask(clean)) !== null) return;
  await makeRemovable(git.cwd);
  await git.run(clean);
}

/** The prefix of folders that hold no work, and can be deleted without being saved. */
export const SCRATCH_PREFIX = '_';

/**
 * Deletes the files first and lets git remove only its record, because git would follow a Windows
 * junction. `worktree prune` is never used: it would also drop the user's worktrees on an unmounted
 * disk.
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
  // Reftable has no files for these two refs. Either comes with a MERGE_MSG.
  if (admin && names.includes('reftable') && names.includes('MERGE_MSG')) {
    names.push(...['CHERRY_PICK_HEAD', 'REVERT_HEAD'].filter((ref) => hasRef(admin, ref)));
  }
  return Object.entries(OPERATIONS).find(([name]) => names.includes(name))?.[1] ?? null;
}

function hasRef(admin: string, ref: string): boolean {
  const options = { env: inheritedEnvironment(), extendEnv: false, reject: false };
  return !execSync('git', ['--git-dir', admin, 'rev-parse', '--verify', ref], options).failed;
}

/**
 * Removes the lock files that a killed git leaves behind. Nothing may be running in the worktree.
 */
export function removeStaleLocks(repository: Repository, folder: string, branch?: string): void {
  const admin = adminFolderOf(repository, folder);
  const locks = admin ? [join(admin, 'index.lock'), join(admin, 'HEAD.lock')] : [];
  if (branch) locks.push(join(repository.commonDir, 'refs/heads', `${branch}.lock`));
  for (const lock of locks) if (existsSync(lock)) rmSync(lock);
}

/** The files in which a rebase or a bisection names the branches that it will move or return to. */
const BRANCH_NAMED_IN = {
  'rebase-merge/head-name': 'rebased',
  'rebase-merge/update-refs': 'rebased',
  'rebase-apply/head-name': 'rebased',
  BISECT_START: 'bisected',
};

/**
 * Finds the worktree in which a branch is being rebased or bisected. HEAD is detached there, so the
 * refs do not show it.
 */
export function busyWith(repository: Repository, branch: string) {
  const main = { folder: repository.home, admin: repository.commonDir };
  for (const { folder, admin } of [main, ...linkedWorktrees(repository)]) {
    for (const [name, how] of Object.entries(BRANCH_NAMED_IN)) {
      const file = join(admin, name);
      const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
      if (lines.includes(branch) || lines.includes(`refs/heads/${branch}`)) return { folder, how };
    }
  }
  return null;
}
