import { isUtf8 } from 'node:buffer';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ABSENT,
  changesBetween,
  pathsOf,
  readBlob,
  writeBlob,
  type Change,
  type Entry,
} from '../../git/changes';
import { overlay } from '../../git/trees';
import { adminFolderOf, statsOf } from '../../git/worktrees';
import { withProgressOf } from '../../plan/tick';
import type { Run } from '../context/run';

export type LeftOut = (path: string) => boolean;

/**
 * Returns a test for the paths in a worktree that are not an agent's work: included files, and
 * unmodified output of `setup`. A path in `declared` counts as work unless it is an included file.
 */
export async function setUpPaths(
  run: Run,
  folder: string,
  content: () => Promise<string>,
  declared: string[] = [],
): Promise<LeftOut> {
  const { included = [], trees } = run.state.setUps.get(folder) ?? {};
  const made = new Set(trees && pathsOf(await changesBetween(run.git, trees.before, trees.after)));
  if (trees) {
    for (const { path } of await changesBetween(run.git, trees.after, await content())) {
      made.delete(path);
    }
  }
  const [copied, isOutput] = [new Set(included), setUpOutput(run, folder)];
  return (path) =>
    copied.has(path) || ((made.has(path) || isOutput(path)) && !declared.includes(path));
}

/** A worktree's `tree`, with the included files and the changes of `setup` reverted to `base`. */
export async function withoutSetUp(
  run: Run,
  folder: string,
  base: string,
  tree: string,
  kept: ReadonlySet<string> = new Set(),
) {
  const leftOut = await setUpPaths(run, folder, () => Promise.resolve(tree));
  const changes = await changesBetween(run.git, base, tree);
  const undone = changes.flatMap(({ path, before }) =>
    leftOut(path) && !kept.has(path) ? before : [],
  );
  return undone.length > 0 ? overlay(run.git, tree, undone) : tree;
}

/** The index entries that revert the `leftOut` paths, and any progress that the agent marked in the plan. */
export async function corrections(run: Run, changes: Change[], leftOut: LeftOut) {
  const entries: Entry[] = [];
  for (const change of changes) {
    if (leftOut(change.path)) entries.push(change.before);
    else if (change.path === run.state.spec.planPath) entries.push(...(await untick(run, change)));
  }
  return entries;
}

async function untick({ git }: Run, change: Change): Promise<Entry[]> {
  if (change.mode === ABSENT || change.before.mode === ABSENT) return [];
  const [before, after] = [await readBlob(git, change.before.sha), await readBlob(git, change.sha)];
  if (!isUtf8(before) || !isUtf8(after)) return [];
  const sha = await writeBlob(git, Buffer.from(withProgressOf(String(before), String(after))));
  return sha === change.sha ? [] : [{ ...change, sha }];
}

// The ignored files that a worktree held before its agent started. They stay set-up's output even
// if the agent rewrites `.gitignore` or runs `git add --force`.

/** The list is kept in the worktree's git folder, so that it is removed with the worktree. */
function listFile({ repository }: Run, folder: string): string | null {
  const admin = adminFolderOf(repository, folder);
  return admin && join(admin, 'planloom-set-up');
}

/** `ignored` holds files, and folders that end in `/`. Agents wrote the files in `except`. */
export function rememberSetUp(run: Run, folder: string, ignored: string[], except: string[]): void {
  const file = listFile(run, folder);
  if (file) writeFileSync(file, [...ignored, ...except.map((path) => `/${path}`)].join('\0'));
}

export function forgetSetUp(run: Run, folder: string): void {
  const file = listFile(run, folder);
  if (file) rmSync(file, { force: true });
}

/** Returns a test for whether a path is in that list, and has not been written since. */
export function setUpOutput(run: Run, folder: string): (path: string) => boolean {
  const file = listFile(run, folder);
  const ended = file && statSync(file, { throwIfNoEntry: false })?.ctimeMs;
  if (!ended) return () => false;
  const ignored = new Set(readFileSync(file, 'utf8').split('\0'));
  return (path) => {
    // An exception is stored with a leading slash, which no other entry has.
    if (ignored.has(`/${path}`)) return false;
    const above = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
    if (![path, ...above].some((entry) => ignored.has(entry))) return false;
    return (statsOf(join(folder, path))?.ctimeMs ?? Infinity) <= ended;
  };
}
