import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { entryOf } from '../base/collections';
import type { Git } from './git';
import { entriesOf } from './worktrees';

/** Whether a worktree's file system treats `a` and `A` as one name, as on macOS and Windows. */
export const ignoresCase = (folder: string) => existsSync(join(folder, '.GIT'));

/**
 * Stages the renames that change only letter case, such as `button.js` to `Button.js`. On a
 * case-insensitive file system git does not see them.
 */
export async function stageCaseRenames(git: Git): Promise<void> {
  if (!ignoresCase(git.cwd)) return;
  const exact = git.with({ config: { 'core.ignoreCase': 'false' } });
  const entries = (await git.list(['ls-files', '-z', '--stage'])).map((line) => {
    const tab = line.indexOf('\t');
    return { info: line.slice(0, tab), path: line.slice(tab + 1) };
  });
  const renames = caseRenames(
    git.cwd,
    entries.map(({ path }) => path),
  );
  const input = entries.flatMap(({ info, path }) => {
    const renamed = renames.get(path);
    return renamed ? [`${info.replace(/^\d+/, '0')}\t${path}\0`, `${info}\t${renamed}\0`] : [];
  });
  if (input.length === 0) return;
  await exact.run(['update-index', '-z', '--index-info'], { input: input.join('') });
}

const fold = (name: string) => name.normalize('NFC').toLowerCase();

/** Maps each tracked path that is spelt differently on disk to that spelling. */
function caseRenames(folder: string, paths: string[]): Map<string, string> {
  if (paths.length === 0) return new Map();
  const below = new Map<string, string[]>();
  for (const path of paths) {
    const [name = '', ...rest] = path.split('/');
    entryOf(below, name, () => []).push(rest.join('/'));
  }
  const onDisk = new Map(entriesOf(folder).map((name) => [fold(name), name.normalize('NFC')]));
  const renames = new Map<string, string>();
  for (const [name, rests] of below) {
    const found = onDisk.get(fold(name)) ?? name;
    // A repository may track both spellings, of which this file system can hold only one.
    const spelling = found === name.normalize('NFC') || below.has(found) ? name : found;
    const inner = caseRenames(join(folder, name), rests.filter(Boolean));
    for (const rest of rests) {
      const [from, to] = [posix.join(name, rest), posix.join(spelling, inner.get(rest) ?? rest)];
      if (from !== to) renames.set(from, to);
    }
  }
  return renames;
}
