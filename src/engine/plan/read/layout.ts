import { checklistSections } from './checklist-sections';
import type { Document } from './document';
import type { ChecklistFormat } from './format';
import { headingSections } from './heading-sections';
import { kiro } from './kiro';
import type { Heading } from './outline';
import type { Section } from './section';
import { within } from './source';
import { speckit } from './speckit';
import { BOLD_FORMATS, taskList } from './task-list';

export interface Layout {
  /** Absent for a plan with task headings. */
  format: ChecklistFormat | undefined;
  sections: Section[];
}

/** Tasks are headings, unless most of a checklist stands outside those. */
export function findLayout(document: Document, headings: Heading[]): Layout {
  const sections = headingSections(document.prose, headings);
  for (const format of sections.length > 0
    ? [speckit, kiro]
    : [speckit, taskList, kiro, ...BOLD_FORMATS]) {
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
