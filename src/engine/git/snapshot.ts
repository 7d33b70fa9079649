import { chmodSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { debug } from '../base/log';
import { statusOf, SUBMODULE, type Status } from './changes';
import { GitError, type Git } from './git';
import { ignoresCase, stageCaseRenames } from './letter-case';
import type { Repository } from './repository';
import { stageFiles, unstage, withPrivateIndex } from './trees';
import { adminFolderOf } from './worktrees';

/** Returns git for a worktree, overriding any settings that would make it miss an edit on disk. */
export function gitOnDisk({ git }: Repository, folder: string): Git {
  const config = {
    'core.sparseCheckout': 'false',
    'core.trustctime': 'true',
    'core.checkStat': 'default',
    'core.untrackedCache': 'false',
    ...fileSystemSettings(folder),
  };
  return git.at(folder).with({ config });
}

/**
 * Probes whether the file system keeps modes and is case-sensitive, as `git init` does, and returns
 * the matching settings.
 */
function fileSystemSettings(folder: string): Record<string, string> {
  const file = join(folder, '.git');
  try {
    const { mode } = statSync(file);
    chmodSync(file, mode ^ 0o010);
    const keepsModes = statSync(file).mode !== mode;
    chmodSync(file, mode);
    return {
      ...(keepsModes && { 'core.fileMode': 'true' }),
      ...(!ignoresCase(folder) && { 'core.ignoreCase': 'false' }),
    };
  } catch {
    // The file is gone, or the file system does not support modes, so the config is left as it is.
    return {};
  }
}

interface Revealed {
  /** Whether a bit was cleared. */
  any: boolean;
  /** The paths of conflicts that `git add` has marked as resolved. */
  resolved: string[];
}

/** Clears the `assume-unchanged` and `skip-worktree` bits, except on what a sparse checkout omits. */
async function clearIndexBits(repository: Repository, git: Git): Promise<Revealed> {
  // Decoding as Latin-1 preserves every byte of a file name.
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
  await stageCaseRenames(git);
  const read = () => statusOf(git, 'all', { ignored: true });
  const [status, { any, resolved }] = await Promise.all([read(), clearIndexBits(repository, git)]);
  return { ...(any ? await read() : status), resolved };
}

/** In a shared worktree, files come and go while git reads them. */
const ADD_ATTEMPTS = 5;

interface Snapshot {
  tree: string;
  /** Nested repositories. `tree` has at most a gitlink for each, not its files. */
  nested: string[];
}

interface Choice {
  tracked: string | null;
  without?: string[];
  /** Given the ignored files and folders, returns the files to include anyway. */
  withIgnored?: (ignored: string[]) => string[] | Promise<string[]>;
}

/**
 * Writes all of a worktree's files, except ignored ones, as a tree. It changes nothing in the
 * worktree, and works even if an agent broke its `.git`. `tracked` is the commit whose files count
 * as tracked when the worktree has no readable index.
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
  await stageCaseRenames(git);
  const untracked = await git.list(['ls-files', '-z', '--others', '--exclude-standard']);
  const unknown = untracked.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1));
  await addAll(git, unknown);
  await unstage(git, without);
  if (withIgnored) {
    // Before git 2.32, `ls-files --directory` overlooks a new folder that holds only ignored files.
    const options = ['-uall', '--ignored=matching', '--no-renames', '--ignore-submodules=all'];
    const entries = await git.list(['status', '--porcelain', '-z', ...options]);
    const ignored = entries.flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []));
    await stageFiles(git, await withIgnored(ignored));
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

/**
 * Returns the tree with the files of these nested repositories added, since a gitlink would lose
 * them. Each one's folder is added to `found`, and so are those of the repositories inside it.
 */
export function withNestedFiles(
  repository: Repository,
  folder: string,
  { tree, nested }: Snapshot,
  found?: Set<string>,
): Promise<string> {
  if (nested.length === 0) return Promise.resolve(tree);
  return withPrivateIndex(repository.git, null, async (git) => {
    await git.run(['read-tree', tree]);
    await unstage(git, nested);
    for (const path of nested) {
      const inner = join(folder, path);
      found?.add(inner);
      const content = await snapshot(repository, inner, { tracked: null });
      const whole = await withNestedFiles(repository, inner, content, found);
      await git.run(['read-tree', `--prefix=${path}/`, whole]);
    }
    return git.run(['write-tree']);
  });
}
