import { lstatSync, readdirSync, readlinkSync, renameSync, statfsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { debug } from '../base/log';
import { exec } from './exec';

/** Below this a disk counts as full. A failed write frees its space, so zero is seldom seen. */
const LEAST_FREE_BYTES = 2 ** 20;

function isFull(folder: string): boolean {
  try {
    const { blocks, bavail, bsize } = statfsSync(folder);
    // Some network disks report no size at all.
    return blocks > 0 && bavail * bsize < LEAST_FREE_BYTES;
  } catch (error) {
    debug(`The free space of ${folder} could not be read`, error);
    return false;
  }
}

/**
 * Returns a message if one of the folders is on a full disk, or else null. Git and agents often
 * fail there without saying why.
 */
export function fullDiskAmong(...folders: string[]): string | null {
  const folder = folders.find(isFull);
  return folder ? `The disk that holds ${folder} is full.` : null;
}

/**
 * Removes a folder, deleting symlinks but never their targets. On a large checkout, `rm` takes half
 * the CPU time that Node would, and none on the engine's thread. `git worktree remove` would follow
 * a Windows junction.
 */
export async function removeFolder(folder: string, aside: string): Promise<void> {
  if (process.platform === 'win32') {
    return rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
  if (!lstatSync(folder, { throwIfNoEntry: false })) return;
  // The folder is renamed first, since `rm` can outlive its engine and must not delete what a
  // resume puts at `folder`.
  renameSync(folder, aside);
  const remove = () => exec('rm', ['-rf', '--', aside], { cleanup: false });
  await remove().catch(() => makeRemovable(aside).then(remove));
}

/**
 * Makes read-only folders, such as Go's module cache, writable. Files keep their modes, since they
 * may be hard links.
 */
export async function makeRemovable(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const open = ['-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';'];
  await exec('find', [folder, ...open], { reject: false });
}

/**
 * Whether a process, such as a terminal's shell, has its working directory in the folder. It would
 * follow the folder through a rename. Windows refuses such a rename by itself.
 */
export async function isOccupied(folder: string): Promise<boolean> {
  if (process.platform === 'win32') return false;
  return (await workingDirectories()).some((cwd) => `${cwd}/`.startsWith(`${folder}/`));
}

async function workingDirectories(): Promise<string[]> {
  if (process.platform !== 'linux') {
    const { stdout } = await exec('lsof', ['-w', '-n', '-d', 'cwd', '-Fn']);
    return stdout.split('\n').flatMap((line) => (line.startsWith('n') ? line.slice(1) : []));
  }
  return readdirSync('/proc')
    .filter(Number)
    .flatMap((pid) => {
      try {
        return readlinkSync(`/proc/${pid}/cwd`);
      } catch {
        // It has ended, or is another user's.
        return [];
      }
    });
}

/**
 * Whether the folder contains something that git neither shows nor cleans: a read-only file, or a
 * nested `.git`.
 */
export async function hasHiddenLeftovers(folder: string, skipped: string[]): Promise<boolean> {
  if (process.platform === 'win32') return false;
  const prune = skipped.flatMap((name) => ['-name', name, '-prune', '-o']);
  const odd = ['(', '-path', './*/.git', '-o', '!', '-perm', '-200', ')', '-print'];
  return (await exec('find', ['.', ...prune, ...odd], { cwd: folder })).stdout !== '';
}
