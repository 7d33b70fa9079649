import { groupBy } from '../../base/collections';
import { needsFirst } from '../../plan/graph/order';
import type { RunTask } from './spec';

/**
 * For each task, the expected time of the longest chain that starts with it. With no history each
 * task counts as 1, so this is the chain's length.
 */
export function remainingTimes(tasks: RunTask[]): Map<string, number> {
  const edges = tasks.flatMap((task) => task.needs.map(({ id }) => ({ need: id, task })));
  const dependents = groupBy(edges, ({ need }) => need);
  const dependentsOf = ({ id }: RunTask) => dependents.get(id)?.map(({ task }) => task) ?? [];
  const times = new Map<string, number>();
  for (const task of needsFirst(tasks.toReversed(), dependentsOf)) {
    const after = dependentsOf(task).reduce(
      (most, { id }) => Math.max(most, times.get(id) ?? 0),
      0,
    );
    times.set(task.id, (task.estimateMs ?? 1) + after);
  }
  return times;
}
