// What would come along if a folder were handed to someone else.
import { readdirSync, readlinkSync } from 'node:fs';
import { exec } from './exec';

/**
 * Whether a process, such as a terminal's shell, stands in the folder or below it. It would follow
 * the folder to a new name. Windows refuses such a rename by itself.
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

/** Whether it holds what git neither shows nor cleans: something read-only, or an inner `.git`. */
export async function hasHiddenLeftovers(folder: string, skipped: string[]): Promise<boolean> {
  if (process.platform === 'win32') return false;
  const prune = skipped.flatMap((name) => ['-name', name, '-prune', '-o']);
  const odd = ['(', '-path', './*/.git', '-o', '!', '-perm', '-200', ')', '-print'];
  return (await exec('find', ['.', ...prune, ...odd], { cwd: folder })).stdout !== '';
}
