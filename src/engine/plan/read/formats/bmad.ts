import { within } from '../markdown/lines';
import { doneByOwnBox, numberedItems, outerBoxes } from './boxes';
import { listSections } from './list-sections';
import type { Format } from './plan-format';
import { storyTasks } from './signs';
import { headingSections } from './task-headings';

/** The marks after an id, and the acceptance criteria that a task cites. */
const marks = /^[*\s]*(?:\(ACs?\b[^()]*\))?(?:[:：.)]|[-–—]+)?\s*|\s*[(（]ACs?\b[^()]*[)）]/g;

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
      : listSections(document, headings, items, { holds: () => false, marks });
    return sections.length > 0
      ? { sections: doneByOwnBox(sections, document), pathsInProse: true, sharesRest: true }
      : undefined;
  },
};
