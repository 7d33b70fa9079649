import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { contains, slice } from '../../base/text';
import { taskLabel } from '../../base/words';
import type { Plan, Task } from '../plan';
import { spanAt } from '../read/markdown/lines';
import { PHASE, SPECKIT_ID, TASK_ID } from '../read/markdown/task-heading';
import { REFERENCE_WORD, withoutRemarks } from '../read/references/reference-items';
import { leavesOf, resolveReference } from '../read/references/targets';
import { addDependency } from './edits';

/** A phase in front, the first group, may mean a task of another plan. */
const MENTION = new RegExp(
  `(?:${PHASE} +)?(?<![A-Za-z])(?:${REFERENCE_WORD}(${TASK_ID})|(${SPECKIT_ID}))`,
  'gi',
);

/** Warns of an earlier task that a dependency line names to no effect, as in "Task 1 as well as Task 2". */
export function passedOver(plan: Plan, task: Task): Diagnostic[] {
  const references = task.annotations.flatMap((annotation) => annotation.references);
  const read = new Set(
    references.flatMap((each) => resolveReference(plan, each)).flatMap(leavesOf),
  );
  return task.annotations.flatMap(({ value }) =>
    [...withoutRemarks(slice(plan.text, value)).matchAll(MENTION)].flatMap((match) => {
      const [written, phase, worded, id = worded] = match;
      const span = spanAt(value.start + match.index, written);
      const [target] = phase ? [] : resolveReference(plan, { id, name: undefined });
      if (!target || target.body.end > value.start) return [];
      if (leavesOf(target).every((leaf) => read.has(leaf))) return [];
      if (references.some((each) => contains(each.span, span.start))) return [];
      const label = taskLabel(target.id);
      const message = `${label} is not read as a dependency here. Put a comma between tasks, and a remark in parentheses.`;
      const fixes = () => [
        { title: `Add ${label} to the list`, edits: addDependency(plan, task.id, target.id) },
      ];
      return diagnostic('unread-dependency', span, message, { fixes });
    }),
  );
}
