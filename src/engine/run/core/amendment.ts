// An amendment applies a changed plan to the tasks that have not started, and to no other.
import { tasksLabel } from '../../base/words';
import type { RunSpec, RunTask } from './spec';
import type { RunState, TaskState } from './state';

/** A manual task that only waits can still be changed. */
export const hasStarted = ({ attempt, completed, accepted }: TaskState) =>
  attempt > 0 || completed !== null || accepted;

export function whyNotAmended({ tasks }: RunState, next: RunSpec): string | null {
  const kept = new Set(next.tasks.map(({ id }) => id));
  const gone = [...tasks].flatMap(([id, task]) => (hasStarted(task) && !kept.has(id) ? id : []));
  return gone.length > 0
    ? `The plan no longer holds ${tasksLabel(gone)}, which had started. Put that back, and skip it if it is not wanted.`
    : null;
}

/** The new spec, in which each started task keeps its progress, its agent and its needs. */
export function amended({ tasks }: RunState, next: RunSpec): RunSpec {
  const started = (id: string) => {
    const old = tasks.get(id);
    return old && hasStarted(old) ? old.task : undefined;
  };
  const asItWas = (task: RunTask): RunTask => {
    const old = started(task.id);
    if (!old) return task;
    const { done, isolation } = old;
    const needs = old.needs.filter(({ id }) => started(id));
    return { ...task, ...briefOf(old), done, isolation, needs, onRestart: briefOf(task) };
  };
  return { ...next, tasks: next.tasks.map(asItWas) };
}

/** What is asked, and of whom. */
function briefOf({ textHash, agent, role, mustReport, estimateUSD }: RunTask) {
  return { textHash, agent, role, mustReport, estimateUSD };
}
