import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import type { NamedLayout } from './formats/plan-format';
import type { Section } from './formats/section';
import { nextFreeId } from './free-id';
import type { Document } from './markdown/document';
import { spanOf, within } from './markdown/lines';
import { TASK_WORD, type Heading } from './markdown/task-heading';
import { wholeWord } from './patterns';
import { strayBoxes } from './stray-boxes';
import { REPORT_WORDS } from './vocabulary';

/** "Task: Ship it", "Task Final: Ship it" or "Tasks 6-7: Ship it". */
const NEARLY_A_TASK = new RegExp(
  `^\\W{0,8}${TASK_WORD}(?: (?!${wholeWord(REPORT_WORDS)})[a-z]{1,6}|s (\\d+) ?[-–&,+] ?\\d+)?[:：] *\\S`,
  'i',
);

/** Warns of what its author may take for a task, though no run would carry it out. */
export function unreadTasks(document: Document, headings: Heading[], layout: NamedLayout) {
  const nameless = headingsWithoutId(headings, layout.sections);
  const boxes = strayBoxes(document, headings, layout, (heading) =>
    NEARLY_A_TASK.test(heading.title),
  );
  return [...nameless, ...boxes, ...colouredLine(document)];
}

function headingsWithoutId(headings: Heading[], sections: Section[]): Diagnostic[] {
  const tasks = headings.filter(({ task }) => task);
  const [levels, ids] = [
    new Set(tasks.map(({ level }) => level)),
    new Set(tasks.map(({ task }) => task?.id)),
  ];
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
      const id = nextFreeId(
        within(tasks, { start: 0, end: heading.start }).at(-1)?.task?.id ?? '0',
        ids,
      );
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
