import type { FormatName } from '../../plan';
import { within } from '../markdown/lines';
import {
  allowsLooseTasks,
  doneByOwnBox,
  LISTED_STEP,
  listedSteps,
  numberedItems,
  withDoneMark,
  workBoxes,
} from './boxes';
import { listSections } from './lists';
import { headingSections, type Format, type Layout, type Outline } from './plan-format';
import { isConductor, storyTasks, type ListItem } from './signs';

const MARKS = /^(?:\*\*(?=[\s:：])|\**Task\**:\**)?\s*(?:[:：)]|\.(?= )|[-–—]+ )?\s*/;

/** A plain checklist: each outer box is a task, and what is nested in it are its steps. */
export const checklist: Format = (outline) => {
  const boxes = workBoxes(outline.document.lines);
  const onlyChecks = boxes.every(({ kind }) => kind === 'check');
  if (onlyChecks && listedSteps(outline.document).length > 0) return undefined;
  return layoutOf('checklist', outline, numberedItems(boxes.map(({ line }) => line)));
};

export const conductor: Format = (outline) =>
  outline.headed.length === 0 && isConductor(outline.document) ? checklist(outline) : undefined;

/** `1. Do this` or `**Step 1: Do this**`, under a heading such as "Steps" or "Changes". */
export const numberedList: Format = (outline) => {
  const { document } = outline;
  const layout = layoutOf('steps', outline, numberedItems(listedSteps(document), LISTED_STEP));
  for (const section of layout?.sections ?? [])
    withDoneMark(section, within(document.lines, section.body));
  return layout;
};

function layoutOf(
  name: FormatName,
  { document, headings }: Outline,
  items: ListItem[],
): Layout | undefined {
  if (items.length === 0 || !allowsLooseTasks(document)) return undefined;
  const sections = listSections(document, headings, items, { marks: MARKS });
  return { name, sections: doneByOwnBox(sections, document), pathsInProse: true, sharesRest: true };
}

/** The marks after an id, and the acceptance criteria that a task cites. */
const STORY_MARKS = /^[*\s]*(?:\(ACs?\b[^()]*\))?(?:[:：.)]|[-–—]+)?\s*|\s*[(（]ACs?\b[^()]*[)）]/g;

/**
 * A BMAD story, whose tasks are the outer checkboxes under "Tasks / Subtasks". Its other sections
 * only mention tasks.
 */
export const bmad: Format = ({ document, headings }) => {
  const span = storyTasks(document);
  if (!span) return undefined;
  const inside = within(headings, span);
  const items = numberedItems(workBoxes(within(document.lines, span)).map(({ line }) => line));
  const found = inside.some(({ task }) => task)
    ? headingSections(document.prose.slice(0, span.end), inside)
    : listSections(document, headings, items, { marks: STORY_MARKS });
  const sections = doneByOwnBox(found, document);
  return found.length > 0
    ? { name: 'bmad', sections, pathsInProse: true, sharesRest: true }
    : undefined;
};
