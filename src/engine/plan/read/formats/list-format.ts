import { slice } from '../../../base/text';
import { within } from '../markdown/lines';
import { TAGS } from '../markdown/task-heading';
import { listSections, type ListItem, type ListSyntax } from './list-sections';
import { isLeaf, type Format, type Layout, type Outline, type Section } from './plan-format';
import { BOLD_TASK_FINDERS, specKitItems, taskItems } from './signs';

const isNested = (above: ListItem, item: ListItem) => item.line.indent > above.line.indent + 1;

/** Reads the items as the plan's tasks, unless most are only the steps of tasks with headings. */
export function listLayout(
  outline: Outline,
  items: ListItem[],
  syntax: ListSyntax,
): Layout | undefined {
  const { document, headings, headed } = outline;
  const lines = items.map(({ line }) => line);
  const steps = headed.flatMap(({ parent, body }) => (parent ? [] : within(lines, body)));
  if (items.length - steps.length <= Math.max(steps.length, headed.length)) return undefined;
  return { sections: listSections(document, headings, items, syntax), pathsInProse: true };
}

/** Neighbours under one heading or group share a batch if both are marked as parallel. */
export function batchesByMark(
  leaves: Section[],
  isParallel: (leaf: Section) => boolean,
): Section[][] {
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

const SYNTAX = { holds: isNested, marks: /^[*\s]*(?:[:：.]|[-–—]+)?\s*/ };

const listOfTasks = (findItems: typeof taskItems): Format => ({
  name: 'markdown',
  read: (outline) =>
    outline.headed.length > 0
      ? undefined
      : listLayout(outline, findItems(outline.document.lines), SYNTAX),
});

/** A plain plan with no task headings: `- [ ] **Task 2:** Name`. What is nested is a step. */
export const taskList = listOfTasks(taskItems);

/** `**Task 2: Name**` as a line of its own, or else as a plain bullet. */
export const BOLD_TASKS = BOLD_TASK_FINDERS.map(listOfTasks);

const marks = new RegExp(`^[*~\`\\]:.]*\\s*${TAGS}`);

/** GitHub Spec Kit: `- [ ] T012 [P] [US1] Create the model in src/user.py`, under phase headings. */
export const speckit: Format = {
  name: 'speckit',
  read(outline) {
    const layout = listLayout(outline, specKitItems(outline.document.lines), {
      holds: isNested,
      marks,
    });
    return layout && inOrder(outline, layout.sections);
  },
};

/** Older Spec Kit files give each task a heading. */
export const speckitHeadings: Format = {
  name: 'speckit',
  read: (outline) =>
    outline.headed.length > 0 &&
    outline.headings.every(({ task }) => !task || (!task.hasTaskWord && /^T\d{3}/.test(task.id)))
      ? inOrder(outline, outline.headed)
      : undefined,
};

const inOrder = ({ document }: Outline, sections: Section[]): Layout => ({
  sections,
  pathsInProse: true,
  batches: batchesByMark(sections.filter(isLeaf), ({ heading }) =>
    /\[P\]/i.test(slice(document.prose, heading)),
  ),
});
