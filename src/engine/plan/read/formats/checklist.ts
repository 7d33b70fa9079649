import { within, type Line } from '../markdown/lines';
import {
  allowsLooseTasks,
  doneByOwnBox,
  LISTED_STEP,
  listedSteps,
  numberedItems,
  outerBoxes,
} from './boxes';
import { withDoneMark } from './done-marks';
import { listSections } from './list-sections';
import type { Format, Layout, Outline } from './plan-format';
import { BOX } from './signs';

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
