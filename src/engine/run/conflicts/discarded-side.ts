// Finds out whether a resolution still holds the edits of both sides of a conflict. A good
// resolution may combine two edits in one line, so it is compared word by word and not by line.
import { readFileSync, statSync } from 'node:fs';
import { unique } from '../../base/collections';
import type { ConflictFile } from '../view/conflict';
import { isLockfile } from '../worktrees/manifests';

type Counts = Map<string, number>;
export type Side = 'landed' | 'task';

const linesOf = (text: string) => text.split('\n').map((line) => line.trim());
const tokensOf = (text: string) => text.match(/[\p{L}\p{N}_]+|\S/gu) ?? [];
const isWord = (token: string) => /[\p{L}\p{N}_]/u.test(token);

/** How many more times each item occurs in `after` than in `before`. A removal is negative. */
function difference(before: string[], after: string[]): Counts {
  const counts: Counts = new Map();
  for (const item of before) counts.set(item, (counts.get(item) ?? 0) - 1);
  for (const item of after) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** Whether the output lacks at least half of what only `side` added to some line, or removed from it. */
function discards(base: string, side: string, other: string, output: string): boolean {
  const changeIn = (text: string) => difference(tokensOf(base), tokensOf(text));
  const [bySide, byOther, inOutput] = [changeIn(side), changeIn(other), changeIn(output)];
  return [...difference(linesOf(base), linesOf(side))].some(([line, change]) => {
    const amount = (counts: Counts, token: string) => Math.sign(change) * (counts.get(token) ?? 0);
    // A token that the other side changed in the opposite way may rightly end up either way, as
    // when one side renames a function and the other adds a call to it.
    const own = unique(tokensOf(line)).filter(
      (token) => amount(byOther, token) >= 0 && amount(bySide, token) > amount(byOther, token),
    );
    const telling = own.some(isWord) ? own.filter(isWord) : own;
    const lost = telling.filter((token) => amount(inOutput, token) < amount(bySide, token));
    return lost.length > 0 && lost.length * 2 >= telling.length;
  });
}

/** The sides whose edits the resolved file no longer holds. */
export function discardedSides(file: ConflictFile): Side[] {
  const read = (path: string | null) => {
    if (!path || !statSync(path, { throwIfNoEntry: false })?.isFile()) return null;
    return file.binary
      ? readFileSync(path, 'latin1')
      : readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
  };
  const [base, output] = [read(file.base), read(file.output)];
  const texts = { landed: read(file.landed), task: read(file.task) };
  // A generated file has no edits of its own to keep, but it must have been generated again.
  const isGenerated = file.binary || isLockfile(file.path);
  const isRegenerated = Boolean(output) && ![base, texts.landed, texts.task].includes(output);
  if (isGenerated && isRegenerated) return [];
  return (['landed', 'task'] as const).filter((name) => {
    const [side, other] = [texts[name], texts[name === 'landed' ? 'task' : 'landed']];
    if (side === output || side === base) return false;
    if (file.binary || side === null || output === null || output === base) return true;
    return discards(base ?? '', side, other ?? '', output);
  });
}
