import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { debug } from '../base/log';
import { SUBMODULE } from './changes';
import { GitError, type Git } from './git';
import { clearIndexBits, gitOnDisk } from './on-disk';
import type { Repository } from './repository';
import { stageFiles, unstage, withPrivateIndex } from './trees';
import { adminFolderOf } from './worktrees';

/** In a shared worktree, files come and go while git reads them. */
const ADD_ATTEMPTS = 5;

export interface Snapshot {
  tree: string;
  /** Folders that are repositories of their own, of which `tree` holds a pointer at most. */
  nested: string[];
}

interface Choice {
  tracked: string | null;
  without?: string[];
  /** Given the ignored files and folders, picks the files to take all the same. */
  withIgnored?: (ignored: string[]) => string[];
}

/**
 * All that a worktree holds, ignored files aside, as a tree. It writes nothing there, and works
 * even if an agent broke the worktree's `.git`. `tracked` is the commit whose files count as
 * tracked when the worktree has no index that git can read.
 */
export async function snapshot(
  repository: Repository,
  folder: string,
  choice: Choice,
): Promise<Snapshot> {
  const { tracked } = choice;
  const admin = adminFolderOf(repository, folder);
  const env = { GIT_DIR: admin ?? repository.commonDir, GIT_WORK_TREE: folder };
  const outer = gitOnDisk(repository, folder).with({ env, config: { 'core.safecrlf': 'false' } });
  const index = admin && join(admin, 'index');
  try {
    if (index && existsSync(index)) {
      return await withPrivateIndex(outer, index, async (git) => {
        await clearIndexBits(repository, git);
        return stageAll(git, choice);
      });
    }
  } catch (error) {
    // A power cut can leave the index empty. Any other cause comes up again below.
    if (!(error instanceof GitError)) throw error;
    debug(`The index of ${folder} is unusable, so a new one is built`, error);
  }
  return withPrivateIndex(outer, null, async (git) => {
    if (tracked) await git.run(['read-tree', tracked]);
    return stageAll(git, choice);
  });
}

async function stageAll(git: Git, { without = [], withIgnored }: Choice): Promise<Snapshot> {
  const untracked = await git.list(['ls-files', '-z', '--others', '--exclude-standard']);
  const unknown = untracked.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1));
  await addAll(git, unknown);
  await unstage(git, without);
  if (withIgnored) {
    // Before git 2.32, `ls-files --directory` overlooks a new folder that holds only ignored files.
    const options = ['-uall', '--ignored=matching', '--no-renames', '--ignore-submodules=all'];
    const entries = await git.list(['status', '--porcelain', '-z', ...options]);
    const ignored = entries.flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));
    await stageFiles(git, withIgnored(ignored));
  }
  const known = (await git.list(['ls-files', '-z', '--stage']))
    .filter((line) => line.startsWith(SUBMODULE))
    .map((line) => line.slice(line.indexOf('\t') + 1))
    .filter((path) => existsSync(join(git.cwd, path, '.git')));
  return { tree: await git.run(['write-tree']), nested: [...unknown, ...known] };
}

async function addAll(git: Git, except: string[]): Promise<void> {
  const pathspecs = ['.', ...except.map((path) => `:(exclude,literal)${path}`)];
  for (let attempt = 1; ; attempt++) {
    try {
      return void (await git.run(['add', '--all', '--', ...pathspecs]));
    } catch (error) {
      if (!(error instanceof GitError) || attempt === ADD_ATTEMPTS) throw error;
    }
  }
}

/** The tree with the files of these nested repositories in it, where a pointer would lose them. */
export function withNestedFiles(
  repository: Repository,
  folder: string,
  { tree, nested }: Snapshot,
): Promise<string> {
  if (nested.length === 0) return Promise.resolve(tree);
  return withPrivateIndex(repository.git, null, async (git) => {
    await git.run(['read-tree', tree]);
    await unstage(git, nested);
    for (const path of nested) {
      const inner = join(folder, path);
      const content = await snapshot(repository, inner, { tracked: null });
      const whole = await withNestedFiles(repository, inner, content);
      await git.run(['read-tree', `--prefix=${path}/`, whole]);
    }
    return git.run(['write-tree']);
  });
}
