// Makes git see a worktree as it is on disk, whatever its index and the config say.
import { chmodSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { statusOf, type Status } from './changes';
import type { Git } from './git';
import type { Repository } from './repository';
import { adminFolderOf } from './worktrees';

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
