import { groupBy } from '../../../base/collections';
import { diagnostic, type Diagnostic } from '../../../base/diagnostic';
import { isInstruction } from '../files/file-entry';
import type { Document } from '../markdown/document';
import { spanAt, spanOf, within } from '../markdown/lines';
import { nextFreeId, type Heading } from '../markdown/task-heading';
import { anyOf, PHASE_WORDS, plainText, STEP_WORDS } from '../vocabulary';
import {
  allowsLooseTasks,
  hasDoneMark,
  isBackgroundTitle,
  isWorkTitle,
  listedSteps,
  withDoneMark,
  withoutDoneMark,
  workBoxes,
} from './boxes';
import { headingSections, noSpan, openingOf, type Format } from './plan-format';
import { BOX } from './signs';

const LEAD = '^(?:\\[[ xX]\\]|[^\\p{L}\\p{N}]){0,8}';
const ID =
  '\\d{1,3}[a-zA-Z]?(?:[.-]\\d{1,3}[a-z]?){0,3}(?![\\da-zA-Z])|(?<=[ #])[A-Z](?![A-Za-z])|[一二三四五六七八九十]{1,3}';
const GAP = '[\\s*_]*(?:[:：.)、|·]|[-–—]+)?[\\s*_]*';
const named = (words: string[], counter: string) =>
  new RegExp(
    `${LEAD}(?:\\d[\\d.]* )?(?:${anyOf(words)} ?#?(${ID})|第 ?(${ID}) ?${counter})${GAP}`,
    'iud',
  );

const PATTERNS = {
  step: named(STEP_WORDS, '步'),
  phase: named(PHASE_WORDS, '阶段'),
  number: new RegExp(
    `${LEAD}(\\d{1,3}(?:[.-]\\d{1,3})+|\\d{1,3}[a-z]?(?=[.):、]| [-–—] ))(?!\\d)${GAP}`,
    'ud',
  ),
};

/** A heading, with its place among the others. */
interface Node {
  heading: Heading;
  /** The offset at which the heading's section ends. */
  end: number;
  /** The enclosing headings, nearest first, without the document's title. */
  above: Node[];
  kind?: keyof typeof PATTERNS;
  /** The id and name that the heading has if it becomes a task. */
  task?: NonNullable<Heading['task']>;
}

function treeOf(headings: Heading[], { prose }: Document): Node[] {
  let open: Node[] = [];
  return headings.map((heading, index) => {
    for (const node of open) if (node.heading.level >= heading.level) node.end = heading.start;
    open = open.filter((node) => node.heading.level < heading.level);
    const node: Node = { heading, end: prose.length, above: open };
    // A pasted shell comment such as "# 1. Install" is indented, or has a command right below it.
    const isComment =
      prose[heading.start - 1] === ' ' ||
      /^ *\n[^\s#]/.test(prose.slice(heading.end, heading.end + 9));
    if (heading.level === 1 && (index === 0 || isComment)) return node;
    open = [node, ...open];
    const { title } = heading;
    for (const kind of ['step', 'phase', 'number'] as const) {
      const match = PATTERNS[kind].exec(title);
      const id = match?.[1] ?? match?.[2];
      // The "a" in "Fix a typo" is not an id.
      if (!match || !id || /^[a-z]$/.test(id)) continue;
      const [at = 0] = match.indices?.[1] ?? match.indices?.[2] ?? [];
      const idSpan = spanAt(prose.indexOf(title, heading.start) + at, id);
      const name = plainText(title.slice(match[0].length));
      const separated = withoutDoneMark(name) === '' || /[:：.)、|·—–-][\s*_]*$/.test(match[0]);
      [node.kind, node.task] = [kind, { id, idSpan, name, hasTaskWord: true, separated }];
      break;
    }
    return node;
  });
}

/**
 * Makes the steps' ids unique. A step that is listed in brief and then in full counts once. If the
 * numbering restarts, ids are prefixed with their phase's, or else renumbered.
 */
function withDistinctIds(all: Node[]): Node[] {
  const size = ({ heading, end }: Node) => end - heading.start;
  const twins = groupBy(
    all,
    ({ task, above }) =>
      `${above.find(({ kind }) => kind)?.task?.id} ${task?.id} ${withoutDoneMark(task?.name ?? '')}`,
  );
  const fullest = new Set(
    [...twins.values()].map((same) => same.reduce((a, b) => (size(b) > size(a) ? b : a))),
  );
  const units = all.filter((node) => fullest.has(node));
  const renamed = (idOf: (node: Node, index: number) => string) =>
    units.map((node, index) => {
      const id = idOf(node, index);
      return !node.task || id === node.task.id
        ? node
        : { ...node, task: { ...node.task, id, idSpan: noSpan(node.task.idSpan.start) } };
    });
  const inPhase = ({ task, above }: Node) =>
    [above.find(({ kind }) => kind)?.task?.id ?? [], task?.id ?? []].flat().join('.');
  const isDistinct = (nodes: Node[]) =>
    new Set(nodes.map(({ task }) => task?.id)).size === nodes.length;
  return [units, renamed(inPhase)].find(isDistinct) ?? renamed((_, index) => String(index + 1));
}

/** "Step 2", "Phase 2" or "2." headings, as Claude Code's plan mode writes them. */
export const stepHeadings: Format = ({ document, headings }) => {
  if (!allowsLooseTasks(document)) return undefined;
  const nodes = treeOf(headings, document);
  const units = unitsOf(nodes, document);
  if (units.length === 0) return undefined;
  const tasks = new Map(withDistinctIds(units).map(({ heading, task }) => [heading, task]));
  const tagged = headings.map((heading) => ({ ...heading, task: tasks.get(heading) }));
  const sections = headingSections(document.prose, tagged);
  for (const section of sections) {
    withDoneMark(section, within(document.lines, openingOf(section)));
    if (hasDoneMark(section.phase?.value ?? '')) section.stated = { done: true };
  }
  const diagnostics = unnumbered(nodes, units);
  return { name: 'steps', sections, pathsInProse: true, sharesRest: true, diagnostics };
};

/** Warns about an unnumbered heading among numbered steps, such as "### Tests" after "### 2.". */
function unnumbered(nodes: Node[], units: Node[]): Diagnostic[] {
  const lastUnder = new Map(units.map((unit) => [unit.above[0], unit]));
  const taken = new Set(units.map(({ task }) => task?.id));
  return nodes.flatMap(({ heading, kind, above: [parent] }) => {
    const last = lastUnder.get(parent);
    if (kind || !last?.task || !parent || !isWorkTitle(parent.heading.title)) return [];
    if (isBackgroundTitle(heading.title) || /\b(?:no|not|files?|order)\b/i.test(heading.title))
      return [];
    const id = nextFreeId(last.task.id, taken);
    const label =
      last.kind === 'number' ? `${id}.` : `${last.kind === 'step' ? 'Step' : 'Phase'} ${id}:`;
    const text = `${'#'.repeat(last.heading.level)} ${label} ${heading.title}`;
    const fixes = () => [{ title: `Number it ${id}`, edits: [{ span: spanOf(heading), text }] }];
    const message =
      'This heading has no number, as the steps beside it have, so it will not run. If it is work, number it.';
    return diagnostic('unread-task', spanOf(heading), message, { fixes });
  });
}

/** Chooses the headings that become tasks. Returns none if the checkboxes are the tasks. */
function unitsOf(nodes: Node[], document: Document): Node[] {
  const inBackground = ({ above }: Node) =>
    above.some(
      ({ kind, heading }) => (!kind || kind === 'number') && isBackgroundTitle(heading.title),
    );
  // "Phase 1 rules", next to "Phase 1: Set up", only refers to that phase.
  const keyOf = ({ kind, task }: Node) => `${kind} ${task?.id}`;
  const titled = new Set(nodes.filter(({ task }) => task?.separated).map(keyOf));
  const own = nodes.filter((node) => node.task?.separated === true || !titled.has(keyOf(node)));
  const of = (kind: Node['kind']) => {
    const all = own.filter(
      (node) =>
        node.kind === kind && !node.above.some((up) => up.kind === kind && kind !== 'number'),
    );
    const inWork = all.filter((node) => !inBackground(node));
    return inWork.length > 0 || kind === 'number' ? inWork : all;
  };
  const isUnder = (node: Node, kind: Node['kind']) => node.above.some((up) => up.kind === kind);
  const steps = of('step');
  const phases = of('phase').filter((node) => !isUnder(node, 'step'));
  const numbered = of('number');
  // "2.1" under "Phase 2" is a step. "1." under it is one of its files or parts, and so is "2a"
  // if the phase opens with text of its own.
  const hasNoIntro = ({ heading, end }: Node) =>
    within(document.lines, { start: heading.end, end })[0]?.text.startsWith('#');
  const inPhases = numbered.filter(({ task, above: [up] }) => {
    if (up?.kind !== 'phase' || !task) return false;
    const id = hasNoIntro(up) ? task.id.replace(/[a-z]$/, '.') : task.id;
    return id.replace('-', '.').startsWith(`${up.task?.id}.`);
  });
  const leaves = phases.length > 0 ? [...steps, ...inPhases] : steps;
  const holders = new Set(leaves.flatMap(({ above }) => above));
  const called = new Set([...leaves, ...phases.filter((phase) => !holders.has(phase))]);
  const units =
    called.size > 1 ? nodes.filter((node) => called.has(node)) : numberedWork(numbered, document);
  return steps.length < 2 && areBoxesTheTasks(units, document) ? [] : units;
}

function areBoxesTheTasks(units: Node[], document: Document): boolean {
  const boxes = workBoxes(document.lines).flatMap(({ line, kind }) =>
    kind === 'work' ? line : [],
  );
  const isSchedule = ({ above: [up] }: Node) => /order|timeline/i.test(up?.heading.title ?? '');
  const hasBox = ({ heading, end }: Node) =>
    within(document.lines, { start: heading.end, end }).some(({ text }) => BOX.test(text));
  const boxed = new Set(units.filter(hasBox).map(({ task }) => task?.id));
  // A schedule with no boxes of its own only refers to the work that is listed elsewhere.
  if (boxed.size === 0) return units.every(isSchedule) && boxes.length > units.length * 3;
  // A checklist would lose the work of any phase that has no boxes in any of its sections.
  const lists = units.filter((unit) => isList(unit, document));
  return units.every(({ task }) => boxed.has(task?.id)) && lists.length * 2 >= units.length;
}

/** The numbered headings under a title such as "Changes", or else those that read as work. */
function numberedWork(numbered: Node[], document: Document): Node[] {
  const isWork = ({ above }: Node) => above.some(({ heading }) => isWorkTitle(heading.title));
  const inWork = numbered.filter(isWork);
  if (inWork.length < 2 && listedSteps(document).length > 0) return [];
  const found = new Set(inWork.length > 1 ? inWork : numbered);
  const outer = [...found].filter(({ above }) => !above.some((up) => found.has(up)));
  // Elsewhere they are a document's chapters, unless most are instructions or list their files.
  const orders = outer.filter(
    ({ task, heading, end }) =>
      isInstruction(task?.name ?? '') ||
      /\*\*Files?\b|^[^\n]*`[^`\s]+\.\w+`/.test(document.prose.slice(heading.start, end)),
  );
  return outer.length > 1 && (inWork.length > 1 || orders.length * 2 > outer.length) ? outer : [];
}

/** Whether a heading's section is mostly a list of checkboxes. */
function isList({ heading, end }: Node, { lines, fences }: Document): boolean {
  const span = { start: heading.end, end };
  const own = within(lines, span).filter(
    ({ text, indent }) => !text.startsWith('#') && (indent < 2 || BOX.test(text)),
  );
  const boxes = workBoxes(own);
  const others = own.filter(
    ({ text }) => !BOX.test(text) && !/^(?:-{3,}|\*\*[^*]+\*\*:?)$/.test(text),
  );
  return boxes.length > 0 && boxes.length >= others.length + 3 * within(fences, span).length;
}
