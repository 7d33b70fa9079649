import { slice } from '../../../base/text';
import { actionOf } from '../files/file-entry';
import type { Document } from '../markdown/document';
import { within, type Line } from '../markdown/lines';
import { batchesByMark, listLayout } from './list-format';
import type { ListItem, ListSyntax } from './list-sections';
import {
  groupsOf,
  isLeaf,
  type Format,
  type Layout,
  type Outline,
  type Section,
} from './plan-format';
import { isOpenSpec, KIRO_ID, kiroItems } from './signs';

const isUnder = (above: ListItem, item: ListItem) => item.id.startsWith(`${above.id}.`);

const SYNTAX: ListSyntax = {
  holds: (above, item) => !above.standsAlone && isUnder(above, item),
  marks: /^[*.):\s]*(?:(?:\(P\)|\[P\])[*\s]*)?/,
};

/** Kiro: `- [ ] 2. Group` and `- [ ] 2.1 Sub-task`, indented or not, with waves in a JSON block. */
export const kiro: Format = {
  name: 'kiro',
  read: readNumbered,
};

/** OpenSpec: `- [ ] 2.1 Name` under the heading `## 2. Group`. */
export const openspec: Format = {
  name: 'openspec',
  read: (outline) => (isOpenSpec(outline.document) ? readNumbered(outline) : undefined),
};

function readNumbered(outline: Outline): Layout | undefined {
  const { document } = outline;
  const items = withOwnWork(withoutSteps(kiroItems(document.lines)), document.lines);
  const layout = listLayout(outline, items, SYNTAX);
  return layout && { ...layout, batches: batchesIn(document, layout.sections.filter(isLeaf)) };
}

function batchesIn(document: Document, leaves: Section[]) {
  const waves = readWaves(document);
  if (waves.size > 0) return batchesByWave(leaves, waves);
  const isParallel = ({ heading }: Section) => /\(P\)|\[P\]/.test(slice(document.prose, heading));
  return leaves.some(isParallel) ? batchesByMark(leaves, isParallel) : undefined;
}

/**
 * Drops the items that are steps of a task: a nested list that restarts at 1, or continues as 2.1a.
 */
function withoutSteps(items: ListItem[]): ListItem[] {
  let task: ListItem | undefined;
  return items.filter((item) => {
    const isPart = !item.id.includes('.') || item.id.replace(/[a-z]$/, '') === task?.id;
    const isStep = task && item.line.indent > task.line.indent + 1 && isPart;
    if (!isStep) task = item;
    return !isStep;
  });
}

const writesTests = ({ line }: ListItem) => /\d\W+write (?:[\w-]+ ){0,3}tests?\b/i.test(line.text);

/** "Create the parser" is work; "Keep them immutable" only guides the sub-tasks. */
const isWork = (bullet: string) =>
  /^(?:build|define|set up|configure|install)\b/i.test(bullet) ||
  ['create', 'modify', 'write', 'delete'].includes(actionOf(bullet.split(' ')[0] ?? '') ?? '');

/** A task with work of its own runs before its sub-tasks: as a group, that work would never run. */
function withOwnWork(items: ListItem[], lines: Line[]): ListItem[] {
  return items.map((item, index) => {
    const first = items[index + 1];
    if (!first || !isUnder(item, first)) return item;
    const own = within(lines, { start: item.line.end, end: first.line.start });
    const bullets = own.flatMap(({ text }) => /^[-*+] +([^_\s].*)/.exec(text)?.[1] ?? []);
    let onlyTested = !/\btest/i.test(item.line.text);
    for (let at = index + 1, next; (next = items[at]) && isUnder(item, next); at++) {
      onlyTested &&= writesTests(next);
    }
    return { ...item, standsAlone: onlyTested ? bullets.length > 0 : bullets.some(isWork) };
  });
}

/**
 * Maps each id to its wave. A regular expression is used, so that invalid JSON such as a stray
 * comma does not lose the order.
 */
function readWaves({ source, fences }: Document): Map<string, number> {
  const json = fences
    .map((fence) => slice(source, fence))
    .findLast((code) => /"waves"\s*:\s*\[/.test(code));
  const lists = [...(json ?? '').matchAll(/"tasks"\s*:\s*\[([^[\]]*)\]/g)];
  return new Map(
    lists.flatMap(([, list = ''], wave) =>
      (list.match(new RegExp(KIRO_ID, 'g')) ?? []).map((id) => [id, wave] as const),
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
