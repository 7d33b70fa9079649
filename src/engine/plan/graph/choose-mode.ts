import type { Config } from '../config/config';
import type { Task } from '../plan';
import { isAnnotated, type Graph } from './graph';

/** How a plan runs. Nothing runs side by side unless the plan or the config asks for it. */
export function chooseMode(
  declared: 'solo' | 'team' | undefined,
  annotated: boolean,
  { concurrency }: Config,
): Pick<Graph, 'mode' | 'modeReason'> {
  if (declared === 'solo') {
    return { mode: 'solo', modeReason: 'Execution Mode says solo, so one task runs at a time.' };
  }
  if (declared === 'team') {
    const modeReason = 'Execution Mode says team, so workstreams run side by side.';
    return { mode: 'team', modeReason };
  }
  if (concurrency.maxParallelSubagents === 1) {
    const modeReason = 'maxParallelSubagents is 1, so one task runs at a time.';
    return { mode: 'sequential', modeReason };
  }
  if (!annotated && !concurrency.assumeIndependentWithoutDependsOn) {
    const modeReason = 'No task has depends_on, so the tasks run one at a time, in written order.';
    return { mode: 'sequential', modeReason };
  }
  const cause = annotated
    ? 'The plan declares its dependencies'
    : 'assumeIndependentWithoutDependsOn is on';
  return { mode: 'graph', modeReason: `${cause}, so a task starts once its needs have landed.` };
}

/**
 * Whether the only annotations are lines of prose such as "Depends on". In that case a task without
 * one is not assumed to be independent, and keeps its place in the written order.
 */
export const isOnlyProse = (tasks: Task[], { concurrency }: Config) =>
  !concurrency.assumeIndependentWithoutDependsOn &&
  tasks.every(
    ({ annotations, formatNeeds }) => !formatNeeds && !annotations.some(({ strict }) => strict),
  );

/** Prose alone makes a graph only if it covers at least half of the tasks that could wait for another. */
export function declaresOrder(tasks: Task[], config: Config): boolean {
  if (!isOnlyProse(tasks, config)) return tasks.some(isAnnotated);
  const later = tasks.slice(1);
  return tasks.some(isAnnotated) && later.filter(isAnnotated).length * 2 >= later.length;
}
