import { slice } from '../../../base/text';
import type { Document } from '../markdown/document';
import { within, type Line } from '../markdown/lines';
import { itemFinder, type ChecklistItem } from './checklist';
import { batchesByMark, type ChecklistFormat } from './checklist-format';
import { groupsOf, type Section } from './section';

const ID = '\\d{1,4}[a-z]?(?:\\.\\d{1,4}[a-z]?){0,5}';

const findNumbered = itemFinder(
  `(?:\\*\\*)?(?=\\d{1,4}[a-z]?[.)])(${ID})(?=[.):]?\\*{0,2}(?:\\s|$|[^\\0-\\x7f]))`,
);

const isUnder = (above: ChecklistItem, item: ChecklistItem) => item.id.startsWith(`${above.id}.`);

/** Kiro: `- [ ] 2. Group` and `- [ ] 2.1 Sub-task`, indented or not, with waves in a JSON block. */
export const kiro: ChecklistFormat = {
  name: 'kiro',
  findItems: (lines) => withOwnWork(withoutSteps(findNumbered(lines)), lines),
  holds: (above, item) => !above.standsAlone && isUnder(above, item),
  marks: /^[*.):\s]*(?:(?:\(P\)|\[P\])[*\s]*)?/,
  batches(document, leaves) {
    const waves = readWaves(document);
    if (waves.size > 0) return batchesByWave(leaves, waves);
    const isParallel = ({ heading }: Section) => /\(P\)|\[P\]/.test(slice(document.prose, heading));
    return leaves.some(isParallel) ? batchesByMark(leaves, isParallel) : undefined;
  },
};

/** A list that starts again at 1 inside a task holds that task's steps. */
function withoutSteps(items: ChecklistItem[]): ChecklistItem[] {
  let task: ChecklistItem | undefined;
  return items.filter((item) => {
    const isStep = task && item.line.indent > task.line.indent + 1 && !item.id.includes('.');
    if (!isStep) task = item;
    return !isStep;
  });
}

const writesTests = ({ line }: ChecklistItem) =>
  /\d\W+write (?:[\w-]+ ){0,3}tests?\b/i.test(line.text);

/** A task with bullets of its own, whose sub-tasks only test it: as a group, its work would never run. */
function withOwnWork(items: ChecklistItem[], lines: Line[]): ChecklistItem[] {
  return items.map((item, index) => {
    const first = items[index + 1];
    if (!first || !isUnder(item, first) || /\btest/i.test(item.line.text)) return item;
    for (let at = index + 1, next; (next = items[at]) && isUnder(item, next); at++) {
      if (!writesTests(next)) return item;
    }
    const own = within(lines, { start: item.line.end, end: first.line.start });
    return { ...item, standsAlone: own.some(({ text }) => /^[-*+] +[^_\s]/.test(text)) };
  });
}

/** The wave of each id. Read by pattern, so that a stray comma does not cost the whole order. */
function readWaves({ source, fences }: Document): Map<string, number> {
  const json = fences
    .map((fence) => slice(source, fence))
    .findLast((code) => /"waves"\s*:\s*\[/.test(code));
  const lists = [...(json ?? '').matchAll(/"tasks"\s*:\s*\[([^[\]]*)\]/g)];
  return new Map(
    lists.flatMap(([, list = ''], wave) =>
      (list.match(new RegExp(ID, 'g')) ?? []).map((id) => [id, wave] as const),
    ),
  );
}

/** A task in no wave, such as a checkpoint, runs alone once all those written above it have. */
function batchesByWave(leaves: Section[], waves: Map<string, number>): Section[][] {
  const batches = new Map<number, Section[]>();
  let latest = -1;
  for (const leaf of leaves) {
    const listed = [leaf, ...groupsOf(leaf)]
      .map(({ id }) => waves.get(id))
      .find((wave) => wave !== undefined);
    // A task in no wave goes just before its own tests, if those are in one.
    const beforeTests = (waves.get(`${leaf.id}.1`) ?? Infinity) - 0.5;
    const rank = listed ?? Math.min(beforeTests, latest + 1 / (leaves.length + 1));
    latest = Math.max(latest, rank);
    if (!batches.get(rank)?.push(leaf)) batches.set(rank, [leaf]);
  }
  return [...batches].sort(([a], [b]) => a - b).map(([, batch]) => batch);
}
