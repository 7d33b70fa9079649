import { groupBy } from '../../base/collections';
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
import type { Run } from '../context/run';

const TICKED = /^([\s>]*(?:[-*+]|\d+[.)])\s+)\[[xX]\]/;

/** What is in a worktree but is no agent's work: included files, and what `setup` left untouched. */
export async function setUpPaths(run: Run, folder: string, content: () => Promise<string>) {
  const { included = [], trees } = run.state.setUps.get(folder) ?? {};
  if (!trees) return new Set(included);
  const touched = new Set(pathsOf(await changesBetween(run.git, trees.after, await content())));
  const made = pathsOf(await changesBetween(run.git, trees.before, trees.after));
  return new Set([...included, ...made.filter((path) => !touched.has(path))]);
}

/** A worktree's `tree`, with the included files and the changes of `setup` reverted to `base`. */
export async function withoutSetUp(run: Run, folder: string, base: string, tree: string) {
  const leftOut = await setUpPaths(run, folder, () => Promise.resolve(tree));
  if (leftOut.size === 0) return tree;
  const changes = await changesBetween(run.git, base, tree);
  const undone = changes.flatMap(({ path, before }) => (leftOut.has(path) ? before : []));
  return undone.length > 0 ? overlay(run.git, tree, undone) : tree;
}

/** The index entries that revert the `leftOut` paths, and any boxes the agent ticked in the plan. */
export async function corrections(run: Run, changes: Change[], leftOut: Set<string>) {
  const entries: Entry[] = [];
  for (const change of changes) {
    if (leftOut.has(change.path)) entries.push(change.before);
    else if (change.path === run.state.spec.planPath) entries.push(...(await untick(run, change)));
  }
  return entries;
}

async function untick({ git }: Run, change: Change): Promise<Entry[]> {
  if (change.mode === ABSENT || change.before.mode === ABSENT) return [];
  // Latin-1 gives back every byte as it was.
  const linesOf = async ({ sha }: Entry) =>
    (await readBlob(git, sha)).toString('latin1').split('\n');
  const [before, after] = [await linesOf(change.before), await linesOf(change)];
  const blank = (line: string) => line.replace(TICKED, '$1[ ]');
  // Steps often repeat word for word, so each line is matched with its own occurrence.
  const originals = groupBy(before, blank);
  const lines = after.map((line) => {
    const original = originals.get(blank(line))?.shift();
    return original !== undefined && TICKED.test(line) ? original : line;
  });
  const sha = await writeBlob(git, Buffer.from(lines.join('\n'), 'latin1'));
  return sha === change.sha ? [] : [{ ...change, sha }];
}
