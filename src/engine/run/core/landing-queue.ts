// The queue to the branch. Each task is rebased on the tip plus the tasks ahead of it, and checked
// there, several at once. Only the head moves the branch, so the branch only holds what has passed.
//
// With A, B and C queued, C is checked on tip+A+B. If B fails, C is dropped and comes back on tip+A.
// B's failure is logged once A has landed. If A fails instead, B and C both come back without it.
import type { Config } from '../../plan/config/config.generated';
import { HUMAN } from '../../plan/graph/graph-task';
import {
  isQueued,
  lowestFree,
  record,
  type Action,
  type Activity,
  type Candidate,
  type EarlyBase,
  type Rebased,
  type Stage,
} from './activity';
import { checksFor, type CheckId } from './checks';
import { isCommanded } from './commands';
import type { Event, Verified } from './events';
import { AFTER_REBASE } from './messages';
import { failureEvent } from './outcomes';
import { needsOf, type RunState } from './state';
import {
  hasLanded,
  isLeftOut,
  reviewOf,
  workOf,
  type Conflict,
  type Failure,
  type TaskState,
} from './task';

/** Whether several tasks can be on their way to the branch at once. */
export const landsInParallel = ({ planloom }: Config) =>
  Boolean(planloom.startEarly || planloom.review || (planloom.verify && planloom.verifySlots));

/** Whether the candidate can still land, so that others may build on it. */
const isViable = ({ dropped, stage }: Candidate) => !dropped && stage.kind !== 'rejected';

export const isIdle = ({ stage, leaving }: Candidate) =>
  !leaving && (stage.kind === 'passed' || stage.kind === 'rejected');

export const tipOf = ({ stage }: Candidate) => ('rebased' in stage ? stage.rebased.tip : null);

export function dropStale(
  { halt }: RunState,
  { queue, merge, cancelled, error }: Activity,
): Action | null {
  const isStopping = merge ? cancelled || error !== null : halt !== null;
  const candidate = queue.find(
    ({ task, after, leaving, dropped }) =>
      !dropped &&
      !leaving &&
      (isStopping || (task && task.phase.kind !== 'checking') || (after && !isViable(after))),
  );
  return candidate ? { kind: 'drop', candidate } : null;
}

export const advanceQueue = (state: RunState, activity: Activity): Action | null =>
  releaseHead(activity) ?? startCheck(state, activity);

function releaseHead({ queue, working }: Activity): Action | null {
  const candidate = queue.find(({ dropped }) => !dropped);
  if (!candidate || candidate.leaving) return null;
  const { task, stage } = candidate;
  if (task && (reviewOf(task)?.state !== 'passed' || working.has(task.task.id))) return null;
  if (stage.kind === 'passed') return { kind: 'land', candidate, rebased: stage.rebased };
  return stage.kind === 'rejected' ? { kind: 'reject', candidate, problem: stage.problem } : null;
}

function startCheck({ spec }: RunState, { queue }: Activity): Action | null {
  const slot = lowestFree(queue.map((queued) => queued.slot));
  if (slot >= (spec.config.planloom.verifySlots ?? 1)) return null;
  for (const candidate of queue) {
    const { stage } = candidate;
    if (stage.kind !== 'checking' || candidate.slot !== null || candidate.dropped) continue;
    const [check] = stage.due;
    const sha = stage.failures.length === 0 ? stage.rebased.tip : stage.rebased.onto;
    if (check) return { kind: 'check', candidate, check, sha, slot };
  }
  return null;
}

/** The stage of a candidate whose rebase has ended. */
export function afterRebase(
  { spec }: RunState,
  { task }: Candidate,
  result: Rebased | Failure | Conflict,
): Stage {
  if (result.kind !== 'rebased') return { kind: 'rejected', problem: result };
  return withDue(result, result.tip === result.onto ? [] : checksFor(spec.config, task, 'rebased'));
}

const withDue = (rebased: Rebased, due: CheckId<'rebased'>[]): Stage =>
  due.length > 0 ? { kind: 'checking', rebased, due, failures: [] } : { kind: 'passed', rebased };

export const verdictKey = (check: CheckId, sha: string) => `${check} ${sha}`;

const FAILS_WITHOUT = 'The verify command fails on the branch without this task too.';

/** The stage of a candidate after one run of a check. `failure` is null if the check passed. */
export function afterCheck(
  { verdicts, queue }: Activity,
  { task, stage }: Candidate,
  failure: Failure | null,
): Stage {
  if (stage.kind !== 'checking') return stage;
  const { rebased, due, failures } = stage;
  const first = failures[0] ?? failure;
  if (!first) return withDue(rebased, due.slice(1));
  const baseVerdict = verdicts.get(verdictKey('verify', rebased.onto));
  // If the base is a candidate ahead of this one, its own check gives the answer.
  const isKnown = baseVerdict !== undefined || queue.some((ahead) => tipOf(ahead) === rebased.onto);
  const examines = task !== null && first.type === 'verify_failed';
  if (examines && !isKnown && failures.length === 0) return { ...stage, failures: [first] };
  const message =
    examines && baseVerdict === false ? `${FAILS_WITHOUT}\n${first.message}` : first.message;
  // A further turn starts from the combined tree, where the failure shows.
  const carry = { base_sha: rebased.onto, tip_sha: rebased.tip };
  return { kind: 'rejected', problem: { ...first, message, carry } };
}

/** The events that log a task's failed check. */
export function checkFailed(task: TaskState, failure: Failure, verified?: Verified): Event[] {
  const failed = { ...failureEvent(task, failure, { actual_cost_usd: task.attemptUSD }), verified };
  const message = `Task ${task.task.id}: ${FAILS_WITHOUT} The fault may not be the task's.`;
  return failure.message.startsWith(FAILS_WITHOUT)
    ? [{ event: 'run.note', message }, failed]
    : [failed];
}

/** Puts the next finished task at the end of the queue. */
export function enqueue(state: RunState, activity: Activity): Action | null {
  const { config } = state.spec;
  const { queue, working } = activity;
  const mustWait = landsInParallel(config)
    ? queue.some(({ stage }) => stage.kind === 'rebasing')
    : queue.length > 0;
  if (mustWait) return null;
  const task = state.agenda.first('checking', (task) => {
    const step = working.get(task.task.id);
    const awaitsPerson =
      reviewOf(task)?.state !== 'passed' && config.planloom.review?.agent === HUMAN;
    if (awaitsPerson || isQueued(activity, task) || isCommanded(state, activity, task))
      return false;
    // A task that needs another turn gets it once its review has ended.
    if (step && (step.kind !== 'review' || mustLookAgain(state, task))) return false;
    return needsOf(state, task).every((need) => hasLanded(need) || viableCandidate(activity, need));
  });
  if (!task) return null;
  if (mustLookAgain(state, task)) return record(askToRebase(task));
  if (workOf(task)?.hasMerges && !config.concurrency.allowMergeCommitsInTasks) {
    const reason = 'Its branch holds a merge commit, and allowMergeCommitsInTasks is off.';
    return working.has(task.task.id)
      ? null
      : record({ event: 'task.merge_aborted', task_id: task.task.id, reason });
  }
  return { kind: 'enqueue', task, after: queue.findLast(isViable) ?? null };
}

export const askToRebase = ({ task }: TaskState): Event => ({
  event: 'task.told',
  task_id: task.id,
  cause: 'rebase',
  message: AFTER_REBASE,
});

/**
 * Whether starting early has misled the task in a way that a rebase would not show: a dependency was
 * skipped, or the task only ran checks, on work that has changed since.
 */
const mustLookAgain = (state: RunState, task: TaskState) =>
  needsOf(state, task).some((need) => {
    const { id } = need.task;
    const hasChanged = workOf(need)?.tip !== task.earlyOn.get(id);
    const onlyChecked = workOf(task)?.commits.length === 0;
    return task.earlyOn.has(id) && (isLeftOut(need) || (onlyChecked && hasChanged));
  });

const viableCandidate = ({ queue }: Activity, task: TaskState) =>
  queue.find((candidate) => candidate.task === task && isViable(candidate));

/** The queue up to the task's last unlanded dependency. Null until all of those are rebased in it. */
export function earlyBase(state: RunState, activity: Activity, task: TaskState): EarlyBase | null {
  const needs = needsOf(state, task).filter((need) => !hasLanded(need));
  if (!needs.every((need) => viableCandidate(activity, need))) return null;
  const viable = activity.queue.filter(isViable);
  const ahead = viable.slice(
    0,
    viable.findLastIndex((queued) => needs.some((need) => need === queued.task)) + 1,
  );
  const sha = ahead.map(tipOf).at(-1);
  return sha ? { sha, tasks: ahead.flatMap((queued) => queued.task?.task.id ?? []) } : null;
}

/** Whether the work that the task started early on has changed, or has not landed. */
export const earlyBaseChanged = ({ tasks }: RunState, { earlyOn }: TaskState) =>
  [...earlyOn].some(([id, tip]) => {
    const other = tasks.get(id);
    return other?.phase.kind !== 'landed' || other.landedWork?.tip !== tip;
  });

/**
 * Takes a finished run into its base branch, as the only candidate in the queue. If either branch
 * moves before the candidate lands, the tips are read again and it starts over.
 */
export function advanceMerge({ merging }: RunState, activity: Activity): Action | null {
  const { merge, queue, cancelled, error } = activity;
  if (!merge || queue.length > 0 || merge.tips === 'reading') return null;
  if (merge.end || cancelled || error !== null) return { kind: 'end-merge' };
  if (merge.tips === 'unread') return { kind: 'read-tips' };
  const { base, branch, hasBranch, isHalfMoved } = merge.tips;
  if (isHalfMoved && merging?.verified_sha) {
    const rebased: Rebased = {
      kind: 'rebased',
      onto: merging.onto_sha,
      tip: merging.verified_sha,
      commits: [],
    };
    return { kind: 'enqueue', task: null, after: null, stage: { kind: 'passed', rebased } };
  }
  if (hasBranch) return { kind: 'end-merge' };
  return merging
    ? { kind: 'enqueue', task: null, after: null }
    : record({ event: 'run.merging', from_sha: branch, onto_sha: base, index_stages: [] });
}
