import { constants, existsSync } from 'node:fs';
import { cp, lstat, readlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative } from 'node:path';
import type { Git } from './git';

/** A `.env` in one of these belongs to some package, not to the user. */
const DEPENDENCY_FOLDERS = ['node_modules', '.venv', 'venv', 'site-packages'];

/** The path from `folder` to what lies in it. Null for what does not. */
export function pathWithin(folder: string, path: string): string | null {
  const within = relative(folder, path).replaceAll('\\', '/');
  return /^\.\.($|\/)/.test(within) || isAbsolute(within) ? null : within;
}

/** The checkout's ignored files that match these `.gitignore` patterns, outside `except`. */
export async function ignoredFiles(git: Git, patterns: string[], except: string[]) {
  if (patterns.length === 0) return [];
  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const outside = except
    .flatMap((folder) => pathWithin(git.cwd, folder) || [])
    .map((path) => `:(exclude,literal)${path}`);
  const unasked = DEPENDENCY_FOLDERS.filter((name) => !patterns.some((p) => p.includes(name)));
  const matching = await git.list([
    ...['ls-files', '-z', '--others', '--ignored', ...excludes],
    ...['--', '.', ...outside, ...unasked.map((name) => `:(exclude,glob)**/${name}/**`)],
  ]);
  const input = matching.flatMap((path) => (path.endsWith('/') ? [] : `./${path}\0`)).join('');
  const ignored = input && (await git.ask(['check-ignore', '-z', '--stdin'], { input }));
  return ignored?.split('\0').flatMap((path) => path.slice(2) || []) ?? [];
}

/**
 * Never over what is there. A link stays one if its target is in the worktree too. Otherwise it is
 * copied as its content, so that no write goes through it.
 */
export async function copyFiles(from: string, to: string, paths: string[]): Promise<void> {
  const links: string[] = [];
  const copy = (path: string, dereference: boolean) =>
    cp(join(from, path), join(to, path), {
      recursive: true,
      mode: constants.COPYFILE_FICLONE,
      ...(dereference ? { dereference } : { verbatimSymlinks: true }),
    });
  for (const path of paths) {
    const isThere = await lstat(join(to, path)).catch(() => null);
    if (isThere || !existsSync(join(from, path))) continue;
    if ((await lstat(join(from, path))).isSymbolicLink()) links.push(path);
    else await copy(path, true);
  }
  for (const path of links) {
    const target = await readlink(join(from, path));
    const inWorktree = join(to, dirname(path), target);
    const holds = !isAbsolute(target) && pathWithin(to, inWorktree) && existsSync(inWorktree);
    await copy(path, !holds);
  }
}
