import { slice, type Span, type Spanned } from '../../../base/text';
import type { FormatName } from '../../plan';
import { isInstruction } from '../files/file-entry';
import { checkTaskCount } from '../limits';
import type { Document } from '../markdown/document';
import { unwrap } from '../markdown/fields';
import { lineStart, spanAt, spanOf, within, type Line } from '../markdown/lines';
import { TAGS, type Heading } from '../markdown/task-heading';
import { anyOf, CHECKPOINT_WORDS, plainText } from '../vocabulary';
import {
  groupsOf,
  isLeaf,
  openSection,
  placeUnder,
  type Above,
  type Format,
  type Layout,
  type Outline,
  type Section,
} from './plan-format';
import {
  BOLD_TASK_FINDERS,
  isOpenSpec,
  KIRO_ID,
  kiroItems,
  specKitItems,
  taskItems,
  type ListItem,
} from './signs';

export interface ListSyntax {
  /** Whether `item` is a sub-task of `above`. */
  holds?: (above: ListItem, item: ListItem) => boolean;
  /** The marks around a name, which starts after the id. */
  marks: RegExp;
}

/** A rule, a checkpoint, or a bold line that titles the tasks after it. */
const END = new RegExp(
  `^(?:-{3,}|[^\\p{L}\\s-][^\\p{L}\\n]{0,6}${anyOf(CHECKPOINT_WORDS)})|^\\*\\*[^*\\n]+\\*\\*:?\\s*$(?![^])`,
  'imu',
);

/** The tasks and groups of a plan whose tasks are list items, in written order. */
export function listSections(
  { prose, lines }: Document,
  headings: Heading[],
  items: ListItem[],
  format: ListSyntax,
): Section[] {
  const sections: Section[] = [];
  let above: Above[] = [];
  let open: { item: ListItem; section: Section }[] = [];
  for (const [index, item] of items.entries()) {
    const { line, id, idSpan } = item;
    const passed = within(headings, { start: items[index - 1]?.line.end ?? 0, end: line.start });
    for (const [at, heading] of passed.entries()) {
      const end = lineStart(prose, passed[at + 1]?.start ?? line.start);
      above = above.filter((other) => other.heading.level < heading.level);
      if (heading !== headings[0] || heading.level > 1)
        above.push({ heading, opening: { start: heading.start, end } });
    }
    open = open.filter((other) => format.holds?.(other.item, item));
    const parent = open.at(-1)?.section;
    const next = items[index + 1]?.line;
    const gap = { start: line.end, end: next ? lineStart(prose, next.start) : prose.length };
    const body = { start: line.start, end: endIn(prose, headings, gap) };
    const [sentence] = unwrap(prose, within(lines, body));
    const name = plainText(
      (sentence?.text.slice(idSpan.end - line.start) ?? '').replace(format.marks, ''),
    );
    const spans = { idSpan, heading: spanOf(line), body };
    const section = openSection({ id, name, parent, ...spans, ...placeUnder(above) });
    for (const group of groupsOf(section)) group.body.end = section.body.end;
    sections.push(section);
    checkTaskCount(sections);
    open.push({ item, section });
  }
  return sections;
}

function endIn(prose: string, headings: Heading[], gap: Span): number {
  const [heading] = within(headings, gap);
  const end = Math.max(gap.start, heading ? lineStart(prose, heading.start) : gap.end);
  return gap.start + (END.exec(prose.slice(gap.start, end))?.index ?? end - gap.start);
}

const isNested = (above: ListItem, item: ListItem) => item.line.indent > above.line.indent + 1;

/** Reads the items as the plan's tasks, unless most are only the steps of tasks with headings. */
function listLayout(outline: Outline, items: ListItem[], syntax: ListSyntax) {
  const { document, headings, headed } = outline;
  const lines = items.map(({ line }) => line);
  const steps = headed.flatMap(({ parent, body }) => (parent ? [] : within(lines, body)));
  if (items.length - steps.length <= Math.max(steps.length, headed.length)) return undefined;
  return listSections(document, headings, items, syntax);
}

/** Neighbours under one heading or group share a batch if both are marked as parallel. */
function batchesByMark(leaves: Section[], isParallel: (leaf: Section) => boolean): Section[][] {
  const batches: Section[][] = [];
  for (const leaf of leaves) {
    const batch = batches.at(-1);
    const last = batch?.at(-1);
    const beside =
      last && last.parent === leaf.parent && last.phase?.span.start === leaf.phase?.span.start;
    if (beside && isParallel(last) && isParallel(leaf)) batch?.push(leaf);
    else batches.push([leaf]);
  }
  return batches;
}

const TASK_SYNTAX = { holds: isNested, marks: /^[*\s]*(?:[:：.]|[-–—]+)?\s*/ };

const listOfTasks =
  (findItems: typeof taskItems): Format =>
  (outline) => {
    const items = outline.headed.length > 0 ? [] : findItems(outline.document.lines);
    const sections = listLayout(outline, items, TASK_SYNTAX);
    return sections && { name: 'markdown', sections, pathsInProse: true };
  };

/** A plain plan with no task headings: `- [ ] **Task 2:** Name`. What is nested is a step. */
export const taskList = listOfTasks(taskItems);

/** `**Task 2: Name**` as a line of its own, or else as a plain bullet. */
export const BOLD_TASKS = BOLD_TASK_FINDERS.map(listOfTasks);

const SPECKIT_SYNTAX = { holds: isNested, marks: new RegExp(`^[*~\`\\]:.]*\\s*${TAGS}`) };

/** GitHub Spec Kit: `- [ ] T012 [P] [US1] Create the model in src/user.py`, under phase headings. */
export const speckit: Format = (outline) => {
  const sections = listLayout(outline, specKitItems(outline.document.lines), SPECKIT_SYNTAX);
  return sections && inOrder(outline, sections);
};

/** Older Spec Kit files give each task a heading. */
export const speckitHeadings: Format = (outline) =>
  outline.headed.length > 0 &&
  outline.headings.every(({ task }) => !task || (!task.hasTaskWord && /^T\d{3}/.test(task.id)))
    ? inOrder(outline, outline.headed)
    : undefined;

function inOrder({ document }: Outline, sections: Section[]): Layout {
  const isParallel = ({ heading }: Section) => /\[P\]/i.test(slice(document.prose, heading));
  const batches = batchesByMark(sections.filter(isLeaf), isParallel);
  return { name: 'speckit', sections, pathsInProse: true, batches };
}

const isUnder = (above: ListItem, item: ListItem) => item.id.startsWith(`${above.id}.`);

const KIRO_SYNTAX: ListSyntax = {
  holds: (above, item) => !above.standsAlone && isUnder(above, item),
  marks: /^[*.):\s]*(?:(?:\(P\)|\[P\])[*\s]*)?/,
};

/** Kiro: `- [ ] 2. Group` and `- [ ] 2.1 Sub-task`, indented or not, with waves in a JSON block. */
export const kiro: Format = (outline) => readNumbered('kiro', outline);

/** OpenSpec: `- [ ] 2.1 Name` under the heading `## 2. Group`. */
export const openspec: Format = (outline) =>
  isOpenSpec(outline.document) ? readNumbered('openspec', outline) : undefined;

function readNumbered(name: FormatName, outline: Outline): Layout | undefined {
  const { document } = outline;
  // Kiro sometimes writes a task's line twice in a row when it updates the box.
  const written = kiroItems(document.lines).filter(
    ({ line }, index, all) => line.text.slice(5) !== all[index + 1]?.line.text.slice(5),
  );
  const items = withOwnWork(withoutSteps(written), document.lines);
  const sections = listLayout(outline, items, KIRO_SYNTAX);
  if (!sections) return undefined;
  const [waves, leaves] = [readWaves(document), sections.filter(isLeaf)];
  const isParallel = ({ heading }: Section) => /\(P\)|\[P\]/.test(slice(document.prose, heading));
  const marked = leaves.some(isParallel) ? batchesByMark(leaves, isParallel) : undefined;
  const batches = waves.some((ids) => ids.length > 0) ? batchesByWave(leaves, waves) : marked;
  return { name, sections, pathsInProse: true, waveIds: waves.flat(), batches };
}

/** Drops a task's own steps: nested items that restart at 1 or are numbered like 2.1a. */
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
    return { ...item, standsAlone: onlyTested ? bullets.length > 0 : bullets.some(isInstruction) };
  });
}

/** The ids in each wave. They are found by pattern, so that a stray comma does not lose the order. */
function readWaves({ source, fences }: Document): Spanned<string>[][] {
  const json = fences.findLast((fence) => /"waves"\s*:\s*\[/.test(slice(source, fence)));
  if (!json) return [];
  return [...slice(source, json).matchAll(/"tasks"\s*:\s*\[[^[\]]*\]/g)].map((list) =>
    [...list[0].matchAll(new RegExp(KIRO_ID, 'g'))].map(({ 0: value, index }) => ({
      value,
      span: spanAt(json.start + list.index + index, value),
    })),
  );
}

/** Groups tasks by wave. A task in no wave runs alone, after all the tasks written above it. */
function batchesByWave(leaves: Section[], listed: Spanned<string>[][]): Section[][] {
  const waves = new Map(listed.flatMap((ids, wave) => ids.map(({ value }) => [value, wave])));
  const batches = new Map<number, Section[]>();
  let latest = -1;
  for (const leaf of leaves) {
    const own = [leaf, ...groupsOf(leaf)]
      .map(({ id }) => waves.get(id))
      .find((wave) => wave !== undefined);
    // A task in no wave goes just before its own tests, if those are in one.
    const beforeTests = (waves.get(`${leaf.id}.1`) ?? Infinity) - 0.5;
    const rank = own ?? Math.min(beforeTests, latest + 1 / (leaves.length + 1));
    latest = Math.max(latest, rank);
    if (!batches.get(rank)?.push(leaf)) batches.set(rank, [leaf]);
  }
  return [...batches].sort(([a], [b]) => a - b).map(([, batch]) => batch);
}
