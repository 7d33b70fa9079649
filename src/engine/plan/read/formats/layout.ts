import type { Document } from '../markdown/document';
import { within } from '../markdown/lines';
import type { Heading } from '../markdown/task-heading';
import type { ChecklistFormat } from './checklist-format';
import { checklistSections } from './checklist-sections';
import { FORMATS } from './formats';
import { headingSections } from './heading-sections';
import type { Section } from './section';
import { speckit } from './speckit';

export interface Layout {
  /** Absent for a plan with task headings. */
  format: ChecklistFormat | undefined;
  sections: Section[];
}

/** Tasks are headings, unless most of a checklist stands outside those. */
export function findLayout(document: Document, headings: Heading[]): Layout {
  const sections = headingSections(document.prose, headings);
  for (const format of FORMATS) {
    if (format.lastResort && sections.length > 0) continue;
    const items = format.findItems(document.lines);
    const lines = items.map(({ line }) => line);
    const steps = sections.flatMap(({ parent, body }) => (parent ? [] : within(lines, body)));
    if (items.length - steps.length > Math.max(steps.length, sections.length)) {
      return { format, sections: checklistSections(document, headings, items, format) };
    }
  }
  // Older Spec Kit files give each task a heading.
  const isSpecKit =
    sections.length > 0 &&
    headings.every(({ task }) => !task || (!task.hasTaskWord && /^T\d{3}/.test(task.id)));
  return { format: isSpecKit ? speckit : undefined, sections };
}
