import { chmodSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { debug } from '../base/log';
import { statusOf, SUBMODULE, type Status } from './changes';
import { GitError, type Git } from './git';
import type { Repository } from './repository';
import { stageFiles, unstage, withPrivateIndex } from './trees';
import { adminFolderOf } from './worktrees';

// Makes git see a worktree as it is on disk, whatever its index and the config say.

/** Git in a worktree, less the settings with which it would overlook an edit. */
export function gitOnDisk({ git }: Repository, folder: string): Git {
  const config = {
    'core.sparseCheckout': 'false',
    'core.trustctime': 'true',
    'core.checkStat': 'default',
    'core.untrackedCache': 'false',
    ...abilitiesOf(folder),
  };
  return git.at(folder).with({ config });
}

/** What the disk tells apart, tried on the worktree's `.git` as `git init` tries it. */
function abilitiesOf(folder: string): Record<string, string> {
  const file = join(folder, '.git');
  try {
    const { mode } = statSync(file);
    chmodSync(file, mode ^ 0o010);
    const keepsModes = statSync(file).mode !== mode;
    chmodSync(file, mode);
    return {
      ...(keepsModes && { 'core.fileMode': 'true' }),
      ...(!existsSync(join(folder, '.GIT')) && { 'core.ignoreCase': 'false' }),
    };
  } catch {
    // The file is gone, or the disk refuses modes. The config stands.
    return {};
  }
}

export interface Revealed {
  /** Whether a bit was cleared. */
  any: boolean;
  /** The paths of conflicts that `git add` has marked as resolved. */
  resolved: string[];
}

/** Clears the `assume-unchanged` and `skip-worktree` bits, except on what a sparse checkout omits. */
export async function clearIndexBits(repository: Repository, git: Git): Promise<Revealed> {
  // Latin-1 gives back every byte of a name as it was.
  const listing = await git.bytes(['ls-files', '-z', '-v', '--cached', '--resolve-undo']);
  const marked = listing.toString('latin1').match(/(?<=^|\0)[hsSU] [^\0]+/g) ?? [];
  if (marked.length === 0) return { any: false, resolved: [] };
  const tagged = (tags: string) =>
    marked.flatMap((line) => (tags.includes(line.charAt(0)) ? line.slice(2) : []));
  const decoded = (path: string) => Buffer.from(path, 'latin1').toString();
  const admin = adminFolderOf(repository, git.cwd);
  const isSparse = admin !== null && existsSync(join(admin, 'info/sparse-checkout'));
  const bits = {
    '--no-assume-unchanged': tagged('hs'),
    '--no-skip-worktree': tagged('sS').filter(
      (path) => !isSparse || existsSync(join(git.cwd, decoded(path))),
    ),
  };
  for (const [flag, paths] of Object.entries(bits)) {
    const input = Buffer.from(paths.join('\0'), 'latin1');
    if (paths.length > 0) await git.run(['update-index', flag, '-z', '--stdin'], { input });
  }
  return {
    any: Object.values(bits).some((paths) => paths.length > 0),
    resolved: [...new Set(tagged('U').map((line) => decoded(line.slice(line.indexOf('\t') + 1))))],
  };
}

/** A worktree's status with its ignored paths, once no bit in the index hides a file. */
export async function statusOnDisk(
  repository: Repository,
  git: Git,
): Promise<Status & Pick<Revealed, 'resolved'>> {
  const read = () => statusOf(git, 'all', { ignored: true });
  const [status, { any, resolved }] = await Promise.all([read(), clearIndexBits(repository, git)]);
  return { ...(any ? await read() : status), resolved };
}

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
