import { posix } from 'node:path';
import { groupBy } from '../../base/collections';
import type { Repository } from '../../git/repository';
import type { Config } from '../../plan/config/config';
import { quoteCommand } from '../../platform/shell';
import { INSTALLERS } from '../worktrees/manifests';

/** If more folders than this hold projects, they are probably examples or fixtures. */
export const MOST_FOLDERS = 3;

/**
 * Suggests a `setup` command if none is set. It uses the tracked lockfiles, since worktrees have no
 * others: those in the root, or else those one folder down.
 */
export async function suggestSetup({ git }: Repository, { planloom }: Config) {
  if (planloom.setup) return null;
  const names = INSTALLERS.flatMap((installers) => Object.keys(installers));
  const pathspecs = names.flatMap((name) => [name, `:(glob)*/${name}`]);
  const lockfiles = await git.list(['ls-files', '-z', '--', ...pathspecs]);
  const byFolder = groupBy(lockfiles, (path) => posix.dirname(path));
  const commandIn = (folder: string) =>
    INSTALLERS.flatMap((installers) => {
      const isThere = (name: string) => lockfiles.includes(posix.join(folder, name));
      return Object.entries(installers).find(([name]) => isThere(name))?.[1] ?? [];
    }).join(' && ');
  if (byFolder.has('.')) return commandIn('.');
  if (byFolder.size === 0 || byFolder.size > MOST_FOLDERS) return null;
  return inFolders([...byFolder.keys()].map((folder) => [folder, commandIn(folder)]));
}

/**
 * Builds one command line that runs each command in its folder, which is the root or a folder
 * directly below it.
 */
export function inFolders(commands: [folder: string, command: string][]): string {
  // Each `cd` is relative to the previous folder, because parentheses make a subshell in `sh` but
  // not in `cmd`.
  return commands
    .flatMap(([folder, command], at) => {
      const path = posix.relative(`/${commands[at - 1]?.[0] ?? ''}`, `/${folder}`);
      return path ? [quoteCommand(['cd', path]), command] : [command];
    })
    .join(' && ');
}
