// The queue to the branch. Each task is rebased on the tip plus those ahead of it, and verified
// there, several at once. Only the head moves the branch, so the branch only holds what passed.
//
// With A, B and C queued, C is verified on tip+A+B. If B fails, C is dropped and comes back on
// tip+A. B's failure is logged once A has landed. Should A fail, B and C both come back without it.
import type { Config } from '../../plan/config/config';
import { HUMAN } from '../../plan/graph/graph-task';
import {
  isQueued,
  lowestFree,
  record,
  type Action,
  type Activity,
  type Candidate,
  type EarlyBase,
} from './activity';
import { AFTER_REBASE } from './messages';
import { hasLanded, needsOf, type RunState, type TaskState } from './state';
import { commandedTask } from './steering';

/** Whether several tasks can be on their way to the branch at once. */
export const landsInParallel = ({ planloom }: Config) =>
  Boolean(planloom.startEarly || planloom.review || (planloom.verify && planloom.verifySlots));

const isSound = ({ dropped, phase }: Candidate) => !dropped && phase !== 'rejected';

export const isAtRest = ({ phase, leaving }: Candidate) =>
  !leaving && (phase === 'passed' || phase === 'rejected');

export function dropStale({ halt }: RunState, { queue }: Activity): Action | null {
  const candidate = queue.find(
    ({ task, after, leaving, dropped }) =>
      !dropped &&
      !leaving &&
      (halt !== null || task.status !== 'completed' || (after !== null && !isSound(after))),
  );
  return candidate ? { kind: 'drop', candidate } : null;
}

export const advanceQueue = (state: RunState, activity: Activity): Action | null =>
  leave(activity) ?? verify(state, activity) ?? join(state, activity);

function leave({ queue, working }: Activity): Action | null {
  const head = queue.find(({ dropped }) => !dropped);
  if (!head || head.leaving || head.task.review.state !== 'none' || working.has(head.task.task.id))
    return null;
  if (head.phase === 'passed') return { kind: 'land', candidate: head };
  return head.phase === 'rejected' ? { kind: 'reject', candidate: head } : null;
}

function verify({ spec }: RunState, { queue }: Activity): Action | null {
  const candidate = queue.find(({ phase, dropped }) => phase === 'rebased' && !dropped);
  const slot = lowestFree(queue.map((queued) => queued.slot));
  const isFree = slot < (spec.config.planloom.verifySlots ?? 1);
  return candidate && isFree ? { kind: 'verify', candidate, slot } : null;
}

function join(state: RunState, activity: Activity): Action | null {
  const { config } = state.spec;
  const { queue, working } = activity;
  const mustWait = landsInParallel(config)
    ? queue.some(({ phase }) => phase === 'rebasing')
    : queue[0];
  if (mustWait) return null;
  const commanded = commandedTask(state, activity);
  const task = state.agenda.first('completed', (task) => {
    const isHeld = task.review.state !== 'none' && config.planloom.review?.agent === HUMAN;
    const isCollected = (working.get(task.task.id)?.kind ?? 'review') === 'review';
    if (task === commanded || isHeld || !isCollected || isQueued(activity, task)) return false;
    // It gets a turn once its review has ended.
    if (working.has(task.task.id) && mustLookAgain(state, task)) return false;
    return needsOf(state, task).every((need) => hasLanded(need) || soundCandidate(activity, need));
  });
  if (!task) return null;
  if (mustLookAgain(state, task)) {
    return record({
      event: 'task.told',
      task_id: task.task.id,
      cause: 'rebase',
      message: AFTER_REBASE,
    });
  }
  return { kind: 'rebase', task, after: queue.findLast(isSound) ?? null };
}

/**
 * Whether an early start has misled the task in a way that no rebase would show: a need was left out,
 * or the task only checked work that has changed since.
 */
const mustLookAgain = (state: RunState, task: TaskState) =>
  needsOf(state, task).some(({ task: { id }, leftOut, completed }) => {
    const hasChanged = completed?.task_branch_tip_sha !== task.earlyOn.get(id);
    const onlyChecked = task.completed?.commit_shas.length === 0;
    return task.earlyOn.has(id) && (leftOut || (onlyChecked && hasChanged));
  });

const soundCandidate = ({ queue }: Activity, task: TaskState) =>
  queue.find((candidate) => candidate.task === task && isSound(candidate));

/** The queue up to the task's last unlanded need. Null until all of those are in it, and rebased. */
export function earlyBase(state: RunState, activity: Activity, task: TaskState): EarlyBase | null {
  const needs = needsOf(state, task).filter((need) => !hasLanded(need));
  if (!needs.every((need) => soundCandidate(activity, need))) return null;
  const sound = activity.queue.filter(isSound);
  const ahead = sound.slice(0, sound.findLastIndex((queued) => needs.includes(queued.task)) + 1);
  const sha = ahead.at(-1)?.sha;
  return sha ? { sha, tasks: ahead.map((queued) => queued.task.task.id) } : null;
}

/** Whether work that the task started early on is no longer what it was. */
export const earlyBaseChanged = ({ tasks }: RunState, { earlyOn }: TaskState) =>
  [...earlyOn].some(([id, tip]) => {
    const other = tasks.get(id);
    return other?.status !== 'merged' || other.completed?.task_branch_tip_sha !== tip;
  });
