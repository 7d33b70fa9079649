import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { taskLabel } from '../../base/words';
import type { Plan } from '../plan';
import { nextFreeId } from '../read/free-id';
import { targetsOf } from '../read/references/targets';

export function duplicateTasks(plan: Plan): Diagnostic[] {
  const byId = groupBy(targetsOf(plan), ({ id }) => id);
  return [...byId].flatMap(([id, [first, ...repeats]]) =>
    repeats.map(({ idSpan }) =>
      diagnostic(
        'duplicate-task',
        idSpan,
        `There is already a ${taskLabel(id)}. Give this task an id of its own.`,
        {
          related: first ? [{ span: first.heading, message: `The first ${taskLabel(id)}` }] : [],
          fixes: () => {
            const free = nextFreeId(id, byId);
            return [{ title: `Renumber to ${free}`, edits: [{ span: idSpan, text: free }] }];
          },
        },
      ),
    ),
  );
}
