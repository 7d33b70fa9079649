import { TASK_ID, TASK_WORD } from '../markdown/task-heading';
import { itemFinder } from './checklist';
import type { ChecklistFormat } from './checklist-format';

/** A plain plan with no task headings: `- [ ] **Task 2:** Name`. What is nested is a step. */
export const taskList: ChecklistFormat = {
  name: 'markdown',
  lastResort: true,
  findItems: itemFinder(`(?:\\*\\*)?${TASK_WORD} ?(${TASK_ID})(?![A-Za-z\\d])`, 'i'),
  holds: (above, item) => item.line.indent > above.line.indent + 1,
  marks: /^[*\s]*(?:[:：.]|[-–—]+)?\s*/,
  batches: () => undefined,
};

const boldTasks = (lead: string): ChecklistFormat => ({
  ...taskList,
  findItems: itemFinder(
    `\\*\\*${TASK_WORD} ?(${TASK_ID})(?=\\*{0,2}(?:[:：]|\\. | [-–—] ))`,
    'i',
    lead,
  ),
});

/** The last resorts: `**Task 2: Name**` as a line of its own, or else as a plain bullet. */
export const BOLD_FORMATS = [boldTasks('^'), boldTasks('^[-*+] {1,4}')];
