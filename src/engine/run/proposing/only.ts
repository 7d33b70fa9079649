import { Refusal } from '../../base/refusal';
import type { RunTask } from '../core/spec';

/** The tasks that these ids and ranges name, with all that they need, in plan order. */
export function tasksNamedBy(names: string[], tasks: RunTask[]): string[] {
  const places = new Map(tasks.map(({ id }, at) => [id.toLowerCase(), at]));
  const chosen = new Set(
    names.flatMap((name) => {
      const range = rangeOf(name.trim().toLowerCase(), places);
      if (!range) throw new Refusal(`The plan has no task or range of tasks "${name}".`);
      return tasks.slice(Math.min(...range), Math.max(...range) + 1);
    }),
  );
  for (const { needs, done } of chosen) {
    for (const { id } of done ? [] : needs) {
      const need = tasks[places.get(id.toLowerCase()) ?? -1];
      if (need) chosen.add(need);
    }
  }
  const ids = tasks.flatMap((task) => (chosen.has(task) && !task.done ? task.id : []));
  if (ids.length === 0)
    throw new Refusal('Those tasks are ticked as done, so there is nothing to run.');
  return ids;
}

/** An id may hold a dash itself, so each dash is tried as the one between two ids. */
function rangeOf(name: string, places: Map<string, number>): number[] | undefined {
  const splits = [...name.matchAll(/\.\.|[-–]/g)].map(({ 0: dash, index }) => [
    name.slice(0, index),
    name.slice(index + dash.length),
  ]);
  return [[name], ...splits]
    .map((ids) => ids.map((id) => places.get(id.trim()) ?? -1))
    .find((range) => !range.includes(-1));
}
