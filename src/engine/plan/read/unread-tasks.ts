import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { listedSteps, workBoxes } from './formats/boxes';
import { hasDoneMark } from './formats/done-marks';
import { isLeaf, type Layout, type Section } from './formats/plan-format';
import type { Document } from './markdown/document';
import { spanOf, within, type Line } from './markdown/lines';
import { nextFreeId, PHASE, SPECKIT_ID, TASK_WORD, type Heading } from './markdown/task-heading';
import { isBackgroundTitle, REPORT_WORDS, wholeWord } from './vocabulary';

/** Lists that keep track of the tasks, or of what must hold before or after them. */
const TRACKING =
  /check ?list|checkpoint|gate|progress|status|prereq|pre-?flight|before|complet|coverage|deliverable|metrics|门禁|检查|清单|指标|チェック/i;
const NAMES_A_TASK = new RegExp(`(?:${TASK_WORD}|phase)s? ?\\d|\\b${SPECKIT_ID}`, 'i');

/** One warning for each section whose open boxes belong to no task that runs. */
function strayBoxes(document: Document, headings: Heading[], { sections, name }: Layout) {
  const leaves = sections.filter(isLeaf);
  // A story's other sections are notes on its tasks.
  if (leaves.length === 0 || name === 'bmad') return [];
  const starts = new Set(sections.map(({ heading }) => heading.start));
  const gaps = [undefined, ...leaves].map((leaf, index) => ({
    start: leaf?.body.end ?? 0,
    end: leaves[index]?.body.start ?? Infinity,
  }));
  const lines = gaps.flatMap((gap) => within(document.lines, gap));
  const headingOver = ({ start }: Line) => within(headings, { start: 0, end: start }).at(-1);
  const rest = lines.filter(({ start, text }) => text.startsWith('#') || !starts.has(start));
  const open = workBoxes(rest)
    .filter(({ titles }) => !TRACKING.test(titles.join()) && !titles.some(isBackgroundTitle))
    .map(({ line }) => line)
    .filter(({ text }) => /^\S+ +\[ \]/.test(text) && !NAMES_A_TASK.test(text));
  return [...groupBy(open, headingOver)].flatMap(([heading, [first, ...others]]) => {
    // Such a heading has a warning of its own.
    if (!first || NEARLY_A_TASK.test(heading?.title ?? '')) return [];
    const subject = others.length > 0 ? `These ${others.length + 1} boxes are` : 'This box is';
    const message = `${subject} in no task that runs, so no agent will do the work. Move it into a task, or have \`planloom plan --from\` write a plan from this file.`;
    return diagnostic('unread-task', spanOf(first), message);
  });
}

/** "Task: Ship it", "Task Final: Ship it" or "Tasks 6-7: Ship it". */
const NEARLY_A_TASK = new RegExp(
  `^\\W{0,8}${TASK_WORD}(?: (?!${wholeWord(REPORT_WORDS)})[a-z]{1,6}|s (\\d+) ?[-–&,+] ?\\d+)?[:：] *\\S`,
  'i',
);

/** Warns about text that looks like a task but would not run. */
export const unreadTasks = (document: Document, headings: Heading[], layout: Layout) => [
  ...headingsWithoutId(headings, layout.sections),
  ...strayBoxes(document, headings, layout),
  ...(layout.name === 'steps' ? [] : phasesWithoutTasks(headings, layout.sections)),
  ...(layout.name === 'checklist' ? workWithoutBoxes(document, layout) : []),
  ...colouredLine(document),
];

/** A checklist's tasks are its boxes, so a numbered list of work beside them is lost. */
function workWithoutBoxes(document: Document, { sections }: Layout) {
  const steps = listedSteps(document);
  const inTasks = new Set(sections.flatMap(({ body }) => within(steps, body)));
  const lost = steps.find((line) => !inTasks.has(line));
  const message =
    'The tasks of this plan are its checkboxes, so this will not run. If it is work, give it a box, or use `planloom plan --from`.';
  return lost ? [diagnostic('unread-task', spanOf(lost), message)] : [];
}

const PHASE_TITLE = new RegExp(`^\\P{L}*${PHASE}(?:[:：]| [-–—] )`, 'iu');

/** A plan may break its first phases into tasks, and only sketch the later ones. */
function phasesWithoutTasks(headings: Heading[], sections: Section[]): Diagnostic[] {
  const used = new Set(sections.flatMap(({ context }) => context.map(({ start }) => start)));
  const phases = groupBy(headings, ({ title, task }) => !task && PHASE_TITLE.exec(title)?.[1]);
  const all = [...phases].flatMap(([id, same]) => (id ? [same] : []));
  const empty = all.filter((same) => !same.some(({ start }) => used.has(start)));
  const message =
    'This phase has no tasks, unlike the others, so it will not run. Give it tasks, or use `planloom plan --from`.';
  return (empty.length < all.length ? empty : []).flatMap(([first]) =>
    first && !hasDoneMark(first.title) ? diagnostic('unread-task', spanOf(first), message) : [],
  );
}

function headingsWithoutId(headings: Heading[], sections: Section[]): Diagnostic[] {
  const tasks = headings.filter(({ task }) => task);
  const levels = new Set(tasks.map(({ level }) => level));
  const ids = new Set(tasks.map(({ task }) => task?.id));
  const inTasks = new Set(
    sections.flatMap(({ parent, body }) => (parent ? [] : within(headings, body))),
  );
  return headings.flatMap((heading) => {
    const isBeside = !heading.task && levels.has(heading.level) && !inTasks.has(heading);
    const match = isBeside && NEARLY_A_TASK.exec(heading.title);
    // "Tasks 1-3", where Task 1 exists, only introduces them.
    if (!match || ids.has(match[1])) return [];
    const message =
      'This heading has no single id, so it is not a task and will not run. Write it as "Task 7: Its name".';
    const fixes = () => {
      const above = tasks.findLast(({ start }) => start < heading.start);
      const id = nextFreeId(above?.task?.id ?? '0', ids);
      const text = `${'#'.repeat(heading.level)} Task ${id}: ${heading.title.slice(match[0].length - 1)}`;
      return [{ title: `Make it Task ${id}`, edits: [{ span: spanOf(heading), text }] }];
    };
    return diagnostic('unread-task', spanOf(heading), message, { fixes });
  });
}

/** Text saved from a terminal may have a colour code in front of a heading or a bullet. */
function colouredLine({ lines }: Document): Diagnostic[] {
  const line = lines.find(({ text }) => text.startsWith('\u001b['));
  const message =
    "This line starts with a terminal's colour code, which hides any task or label on it. Save the plan without colours.";
  return line ? [diagnostic('unread-task', spanOf(line), message)] : [];
}
