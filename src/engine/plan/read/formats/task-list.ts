import { isNested, listLayout } from './list-format';
import type { Format } from './plan-format';
import { BOLD_TASK_FINDERS, taskItems } from './signs';

const SYNTAX = { holds: isNested, marks: /^[*\s]*(?:[:：.]|[-–—]+)?\s*/ };

const listOfTasks = (findItems: typeof taskItems): Format => ({
  name: 'markdown',
  read: (outline) =>
    outline.headed.length > 0
      ? undefined
      : listLayout(outline, findItems(outline.document.lines), SYNTAX),
});

/** A plain plan with no task headings: `- [ ] **Task 2:** Name`. What is nested is a step. */
export const taskList = listOfTasks(taskItems);

/** `**Task 2: Name**` as a line of its own, or else as a plain bullet. */
export const BOLD_TASKS = BOLD_TASK_FINDERS.map(listOfTasks);
