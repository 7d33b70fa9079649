import { checklistSections } from './checklist-sections';
import type { ChecklistFormat } from './format';
import { headingSections } from './heading-sections';
import { kiro } from './kiro';
import type { Heading } from './outline';
import type { Section } from './section';
import { within } from './source';
import { speckit } from './speckit';
import { SPECKIT_ID } from './task-heading';

export interface Layout {
  /** Absent for plain Markdown. */
  format: ChecklistFormat | undefined;
  sections: Section[];
}

const IS_SPECKIT_ID = new RegExp(`^${SPECKIT_ID}`);

/** Tasks are headings, unless most of a checklist stands outside those. */
export function findLayout(prose: string, headings: Heading[]): Layout {
  const sections = headingSections(prose, headings);
  for (const format of [speckit, kiro]) {
    const items = format.findItems(prose);
    const lines = items.map(({ line }) => line);
    const steps = sections.flatMap(({ parent, body }) => (parent ? [] : within(lines, body)));
    if (items.length - steps.length > Math.max(steps.length, sections.length)) {
      return { format, sections: checklistSections(prose, headings, items, format) };
    }
  }
  const isSpecKit =
    sections.length > 0 &&
    sections.every(
      ({ id, heading, idSpan }) =>
        IS_SPECKIT_ID.test(id) && !/\p{L}{2}/u.test(prose.slice(heading.start, idSpan.start)),
    );
  return { format: isSpecKit ? speckit : undefined, sections };
}
