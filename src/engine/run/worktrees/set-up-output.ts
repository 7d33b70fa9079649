// The ignored files that a worktree held before its agent started. They stay set-up's output even
// if the agent rewrites `.gitignore` or runs `git add --force`.
import { lstatSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { adminFolderOf } from '../../git/worktrees';
import type { Run } from '../context/run';

/** In the worktree's git folder, with which it is removed. */
function listFile({ repository }: Run, folder: string): string | null {
  const admin = adminFolderOf(repository, folder);
  return admin && join(admin, 'planloom-set-up');
}

/** `ignored` holds files, and folders that end in `/`. */
export function rememberSetUp(run: Run, folder: string, ignored: string[]): void {
  const file = listFile(run, folder);
  if (file) writeFileSync(file, ignored.join('\0'));
}

export function forgetSetUp(run: Run, folder: string): void {
  const file = listFile(run, folder);
  if (file) rmSync(file, { force: true });
}

/** Tells whether a path is such a file, and has not been written since. */
export function setUpOutput(run: Run, folder: string): (path: string) => boolean {
  const file = listFile(run, folder);
  const ended = file && statSync(file, { throwIfNoEntry: false })?.ctimeMs;
  if (!ended) return () => false;
  const ignored = new Set(readFileSync(file, 'utf8').split('\0'));
  return (path) => {
    const above = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
    if (![path, ...above].some((entry) => ignored.has(entry))) return false;
    return (statsOf(join(folder, path))?.ctimeMs ?? Infinity) <= ended;
  };
}

/** Undefined also when a folder on the way has become a file. */
export function statsOf(path: string) {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
