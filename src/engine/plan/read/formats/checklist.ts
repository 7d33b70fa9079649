import { within, type Line } from '../markdown/lines';
import {
  allowsLooseTasks,
  doneByOwnBox,
  LISTED_STEP,
  listedSteps,
  numberedItems,
  outerBoxes,
  withDoneMark,
} from './boxes';
import { listSections } from './lists';
import { headingSections, type Format, type Layout, type Outline } from './plan-format';
import { BOX, storyTasks } from './signs';

const SYNTAX = {
  holds: () => false,
  marks: /^(?:\*\*(?=[\s:：]))?\s*(?:[:：)]|\.(?= )|[-–—]+ )?\s*/,
};

/** A plain checklist: each outer box is a task, and what is nested in it are its steps. */
export const checklist: Format = {
  name: 'checklist',
  read(outline) {
    const boxes = outerBoxes(outline.document.lines).filter(({ kind }) => kind !== 'criterion');
    const onlyChecks = boxes.every(({ kind }) => kind === 'check');
    if (onlyChecks && listedSteps(outline.document).length > 0) return undefined;
    return layoutOf(
      outline,
      boxes.map(({ line }) => line),
      BOX,
    );
  },
};

/** `1. Do this` or `**Step 1: Do this**`, under a heading such as "Steps" or "Changes". */
export const numberedList: Format = {
  name: 'steps',
  read(outline) {
    const { document } = outline;
    const layout = layoutOf(outline, listedSteps(document), LISTED_STEP);
    for (const section of layout?.sections ?? []) {
      withDoneMark(section, within(document.lines, section.body));
    }
    return layout;
  },
};

function layoutOf(
  { document, headings }: Outline,
  lines: Line[],
  lead: RegExp,
): Layout | undefined {
  if (lines.length === 0 || !allowsLooseTasks(document)) return undefined;
  const sections = listSections(document, headings, numberedItems(lines, lead), SYNTAX);
  return { sections: doneByOwnBox(sections, document), pathsInProse: true, sharesRest: true };
}

/** The marks after an id, and the acceptance criteria that a task cites. */
const STORY_MARKS = /^[*\s]*(?:\(ACs?\b[^()]*\))?(?:[:：.)]|[-–—]+)?\s*|\s*[(（]ACs?\b[^()]*[)）]/g;

/**
 * A BMAD story, whose tasks are the outer checkboxes under "Tasks / Subtasks". Its other sections
 * only mention tasks.
 */
export const bmad: Format = {
  name: 'bmad',
  read({ document, headings }) {
    const span = storyTasks(document);
    if (!span) return undefined;
    const inside = within(headings, span);
    const prose = document.prose.slice(0, span.end);
    const boxes = outerBoxes(within(document.lines, span)).filter(
      ({ kind }) => kind !== 'criterion',
    );
    const items = numberedItems(boxes.map(({ line }) => line));
    const sections = inside.some(({ task }) => task)
      ? headingSections(prose, inside)
      : listSections(document, headings, items, { holds: () => false, marks: STORY_MARKS });
    return sections.length > 0
      ? { sections: doneByOwnBox(sections, document), pathsInProse: true, sharesRest: true }
      : undefined;
  },
};
