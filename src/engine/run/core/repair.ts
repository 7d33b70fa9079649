// When a held task gets another turn without a person. A plan is written to work one task at a
// time, so with `repair` a task is not given up on until it has failed on top of every earlier task.
import { unique } from '../../base/collections';
import { tasksLabel } from '../../base/words';
import { HUMAN } from '../../plan/graph/graph-task';
import type { Event, EventOf, TaskEvent } from './events';
import { afterNeeds } from './messages';
import { groupOf, type RunState } from './state';
import { hasLanded, isLeftOut, problemOf, reviewOf, workOf, type TaskState } from './task';

/** The event that gives a held task another turn, or checks its work again. Null if it needs a person. */
export function repairFor(state: RunState, task: TaskState): TaskEvent | null {
  const { repair, retries } = state.spec.config.planloom;
  const [task_id, failure] = [task.task.id, problemOf(task, 'failure')];
  const retry = { event: 'task.reset', task_id, reason: 'retry' } as const;
  if (failure?.baseFails) {
    // No turn can help, but a later landing or the user may have fixed the base.
    const mayBeFixed = failure.seen || state.landedSeq > task.failedSeq;
    return mayBeFixed ? { event: 'task.woken', task_id } : null;
  }
  if (task.task.agent === HUMAN) return null;
  const hasRetries = task.retriesUsed < retries;
  if (!repair) return failure?.carry && !failure.seen && hasRetries ? retry : null;
  if (wasOvertaken(state, task)) return retry;
  const isFixable = Boolean(failure?.carry ?? problemOf(task, 'conflict'));
  if (!isFixable && !mayLackDependency(task)) return null;
  const after = (each: TaskState) => {
    // An earlier task may be in a group that waits for this follow-up, so a follow-up never waits.
    if (each.followUp) return undefined;
    const ids = state.agenda.dependencies
      .before(each)
      .flatMap((other) => (isSettled(other) ? [] : other.task.id));
    return ids.length > 0 ? ids : undefined;
  };
  // The last retry is kept for when the earlier tasks have landed.
  if (isFixable && hasRetries)
    return task.retriesUsed + 1 < retries ? retry : { ...retry, after: after(task) };
  // If a group fails a check, any of its tasks may be the one that lacked a dependency.
  const suspects = failure?.carry?.tip_sha
    ? groupOf(state, task).filter(
        (member) => member === task || reviewOf(member)?.state === 'passed',
      )
    : [task];
  const unfair = suspects.find((each) => !each.hadLastTry && !hasSeenEarlier(state, each));
  return unfair
    ? { ...retry, task_id: unfair.task.id, after: after(unfair), last_try: true }
    : null;
}

/** Whether the task's latest turn had the work of every task before it, as that work is now. */
const hasSeenEarlier = ({ agenda }: RunState, task: TaskState) =>
  agenda.dependencies.before(task).every((other) => {
    const tip = (other.landedWork ?? workOf(other))?.tip;
    return (
      (isSettled(other) && other.settledSeq < task.baseSeq) ||
      (tip !== undefined && task.earlyOn.get(other.task.id) === tip)
    );
  });

/** A follow-up does not make a task count as unlanded again. */
const isSettled = (task: TaskState) => hasLanded(task) || task.followUp !== null;

/** Whether the task conflicts with work that landed during its turn. Fixing that uses up no retry. */
export function wasOvertaken({ landedSeq }: RunState, task: TaskState): boolean {
  const conflict = problemOf(task, 'conflict');
  return conflict !== null && !conflict.rejection && landedSeq > task.baseSeq;
}

/** Whether the task is held by something that a retry cannot fix, but that an earlier task might. */
function mayLackDependency(task: TaskState): boolean {
  const [failure, wait] = [problemOf(task, 'failure'), problemOf(task, 'wait')];
  if (failure) return failure.type === 'timeout' || failure.type === 'setup_failed';
  // If a blocked agent named dependencies, they could not be provided, so another try cannot help.
  if (wait?.reason === 'blocked') return !task.turns.at(-1)?.reply?.report?.needs?.length;
  return wait?.reason === 'review' && !wait.retriesOnResume && task.reviews.findings.length > 0;
}

/**
 * Lets a retry start without the earlier tasks that it waits for, unless it is the task's last try.
 * Call this only when nothing else can run.
 */
export function stopWaiting(state: RunState): Event | null {
  const task = state.agenda.first('deferred');
  return task ? { event: 'task.woken', task_id: task.task.id } : null;
}

/** The event for an agent that is blocked until the `named` tasks have landed, or else why it needs a person. */
export function waitForNeeds(
  state: RunState,
  task: TaskState,
  named: string[],
): EventOf<'task.told'> | string {
  const needs: TaskState[] = [];
  for (const name of named) {
    const need = state.tasks.get(name) ?? state.tasks.get(name.replace(/^(task\s*)?#?/i, ''));
    if (!need) return `It asks for task "${name}", which the plan does not have.`;
    if (state.agenda.dependencies.wouldCycle(task, need))
      return `It asks for Task ${need.task.id}, which would make a cycle of dependencies.`;
    if (isLeftOut(need)) return `It asks for Task ${need.task.id}, which was skipped.`;
    const hadIt = hasLanded(need)
      ? need.settledSeq < task.baseSeq
      : task.learnedNeeds.includes(need.task.id);
    if (!hadIt) needs.push(need);
  }
  if (needs.length === 0) return `It asks for ${tasksLabel(named)}, whose work it already had.`;
  const ids = unique(needs.map((need) => need.task.id));
  return {
    event: 'task.told',
    task_id: task.task.id,
    cause: 'needs',
    needs: ids,
    message: afterNeeds(ids),
  };
}
