import { cpSync, lstatSync, statSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import type { Git } from './git';

/** The checkout's ignored files that match these `.gitignore` patterns, outside `except`. */
export async function ignoredFiles(git: Git, patterns: string[], except: string[]) {
  if (patterns.length === 0) return [];
  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const outside = except
    .map((folder) => relative(git.cwd, folder))
    .filter((path) => path && !path.startsWith('..') && !isAbsolute(path))
    .map((path) => `:(exclude,literal)${path}`);
  const matching = await git.list([
    ...['ls-files', '-z', '--others', '--ignored', ...excludes],
    ...['--', '.', ...outside],
  ]);
  const input = matching.flatMap((path) => (path.endsWith('/') ? [] : `${path}\0`)).join('');
  const ignored = input && (await git.ask(['check-ignore', '-z', '--stdin'], { input }));
  return ignored?.split('\0').filter(Boolean) ?? [];
}

/** Never over what is there. A link is copied as its content, so that no write goes through it. */
export function copyFiles(from: string, to: string, paths: string[]): void {
  for (const path of paths) {
    if (lstatSync(join(to, path), { throwIfNoEntry: false })) continue;
    const isBroken = !statSync(join(from, path), { throwIfNoEntry: false });
    if (!isBroken) cpSync(join(from, path), join(to, path), { recursive: true, dereference: true });
  }
}
