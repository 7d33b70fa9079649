import { TASK_ID, TASK_WORD } from '../markdown/task-heading';
import { isNested, itemFinder, listLayout } from './list-format';
import type { Format } from './plan-format';

const SYNTAX = { holds: isNested, marks: /^[*\s]*(?:[:：.]|[-–—]+)?\s*/ };

const listOfTasks = (findItems: ReturnType<typeof itemFinder>): Format => ({
  name: 'markdown',
  recognise: ({ lines }) => findItems(lines).length > 0 && 'likely',
  read: (outline) =>
    outline.headed.length > 0
      ? undefined
      : listLayout(outline, findItems(outline.document.lines), SYNTAX),
});

/** A plain plan with no task headings: `- [ ] **Task 2:** Name`. What is nested is a step. */
export const taskList = listOfTasks(
  itemFinder(`(?:\\*\\*)?${TASK_WORD} ?(${TASK_ID})(?![A-Za-z\\d])`, 'i'),
);

const BOLD = `\\*\\*${TASK_WORD} ?(${TASK_ID})(?=\\*{0,2}(?:[:：]|\\. | [-–—] ))`;

/** `**Task 2: Name**` as a line of its own, or else as a plain bullet. */
export const BOLD_TASKS = ['^', '^[-*+] {1,4}'].map((lead) =>
  listOfTasks(itemFinder(BOLD, 'i', lead)),
);
