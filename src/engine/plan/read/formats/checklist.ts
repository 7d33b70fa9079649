import type { FormatName } from '../../plan';
import { within } from '../markdown/lines';
import { CHECKING_WORDS, isBackgroundTitle, wholeWord } from '../vocabulary';
import { LISTED_STEP, listedSteps, numberedItems, workBoxes } from './boxes';
import { listSections } from './lists';
import { headingSections, type Format, type Outline } from './plan-format';
import { isConductor, storyTasks, type ListItem } from './signs';

const CHECKING = new RegExp(wholeWord(CHECKING_WORDS), 'i');
const MARKS = /^(?:\*\*(?=[\s:：])|\**Task\**:\**)?\s*(?:[:：)]|\.(?= )|[-–—]+ )?\s*/;

/** A plain checklist: each outer box is a task, and what is nested in it are its steps. */
export function checklist(outline: Outline, lines = outline.document.lines) {
  const boxes = workBoxes(lines);
  const onlyChecks = boxes.every(({ titles }) => CHECKING.test(titles.join()));
  if (onlyChecks && listedSteps(outline.document).length > 0) return undefined;
  const layout = layoutOf('checklist', outline, numberedItems(boxes.map(({ line }) => line)));
  // Boxes under "Risks" or "Future ideas" may not be work, unless that is the name of a phase.
  const isGuess = boxes.some(({ titles: [top = ''] }) => isBackgroundTitle(top) && !/\d/.test(top));
  return layout && { ...layout, isGuess };
}

export const conductor: Format = (outline) =>
  outline.headed.length === 0 && isConductor(outline.document) ? checklist(outline) : undefined;

/** `1. Do this` or `**Step 1: Do this**`, under a heading such as "Steps" or "Changes". */
export const numberedList: Format = (outline) =>
  layoutOf('steps', outline, numberedItems(listedSteps(outline.document), LISTED_STEP));

export function layoutOf(name: FormatName, { document, headings }: Outline, items: ListItem[]) {
  if (items.length === 0) return undefined;
  const sections = listSections(document, headings, items, { marks: MARKS });
  return { name, sections, pathsInProse: true, sharesRest: true };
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
  const sections = inside.some(({ task }) => task)
    ? headingSections(document.prose.slice(0, span.end), inside)
    : listSections(document, headings, items, { marks: STORY_MARKS });
  if (sections.length === 0) return undefined;
  return { name: 'bmad', sections, pathsInProse: true, sharesRest: true };
};
