// The queue to the branch. Each task is rebased on the tip plus the tasks ahead of it, and checked
// there, several at once. Only the head moves the branch, so the branch only holds what has passed.
//
// With A, B and C queued, C is checked on tip+A+B. If B fails, C is dropped and comes back on tip+A.
// B's failure is logged once A has landed. If A fails instead, B and C both come back without it.
import { unique } from '../../base/collections';
import type { Config } from '../../plan/config/config.generated';
import { HUMAN } from '../../plan/graph/graph-task';
import {
  isQueued,
  lowestFree,
  record,
  type Action,
  type Activity,
  type Candidate,
  type Rebased,
  type Stage,
} from './activity';
import { checksFor, type CheckId } from './checks';
import { isCommanded } from './commands';
import type { Event, EventOf, TaskEvent, Verified } from './events';
import { AFTER_REBASE } from './messages';
import { failureEvent } from './outcomes';
import { reviewsTasks } from './spec';
import { groupOf, needsOf, type RunState } from './state';
import {
  conflictingPaths,
  hasLanded,
  isLeftOut,
  reviewOf,
  workOf,
  type Failure,
  type TaskState,
} from './task';

/** Whether several tasks can be on their way to the branch at once. */
export function landsInParallel(config: Config): boolean {
  const { startEarly, verify, verifySlots } = config.planloom;
  return Boolean(startEarly || reviewsTasks(config) || (verify && verifySlots));
}

/** Whether the candidate can still land, so that others may build on it. */
export const isViable = ({ dropped, stage }: Candidate) => !dropped && stage.kind !== 'rejected';

export const isIdle = ({ stage, leaving }: Candidate) =>
  !leaving && (stage.kind === 'passed' || stage.kind === 'rejected');

export const tipOf = ({ stage }: Candidate) => ('rebased' in stage ? stage.rebased.tip : null);

/** The commands that these tasks must pass in order to land together. */
export const commandsToPass = ({ spec: { config } }: RunState, tasks: TaskState[]) => ({
  verify: config.planloom.verify,
  own: unique(
    tasks.flatMap((task) =>
      checksFor(config, task, 'rebased').includes('own') ? (task.task.checks ?? []) : [],
    ),
  ),
});

/** A verdict holds for one `verify` command on one commit. */
export const verdictKey = ({ judgedBy }: Candidate, sha: string) => `${sha} ${judgedBy.verify}`;

export function dropStale(state: RunState, activity: Activity): Action | null {
  const { queue, merge, cancelled, error } = activity;
  const isStopping = merge ? cancelled || error !== null : state.halt !== null;
  const isStale = (candidate: Candidate, at: number) => {
    const { tasks, after } = candidate;
    if (isStopping || (after && !isViable(after))) return true;
    if (JSON.stringify(candidate.judgedBy) !== JSON.stringify(commandsToPass(state, tasks)))
      return true;
    // An amendment, or an agent, may have added a dependency since these tasks were queued.
    const isAhead = (need: TaskState) =>
      queue.some((other, index) => index <= at && other.tasks.includes(need));
    return tasks.some(
      (task) =>
        task.phase.kind !== 'checking' ||
        groupOf(state, task).length !== tasks.length ||
        !needsOf(state, task).every((need) => hasLanded(need) || need.followUp || isAhead(need)),
    );
  };
  const candidate = queue.find(
    (queued, at) => !queued.dropped && !queued.leaving && isStale(queued, at),
  );
  return candidate ? { kind: 'drop', candidate } : null;
}

export const advanceQueue = (state: RunState, activity: Activity): Action | null =>
  releaseHead(activity) ?? startCheck(state, activity);

function releaseHead({ queue, working }: Activity): Action | null {
  const candidate = queue.find(({ dropped }) => !dropped);
  if (!candidate || candidate.leaving) return null;
  const { tasks, stage } = candidate;
  if (tasks.some((task) => reviewOf(task)?.state !== 'passed' || working.has(task.task.id)))
    return null;
  if (stage.kind === 'passed') return { kind: 'land', candidate, rebased: stage.rebased };
  return stage.kind === 'rejected' ? { kind: 'reject', candidate, stage } : null;
}

/** A check that fails is run this many times on a commit before that commit is blamed. */
const RUNS = 2;

function startCheck({ spec }: RunState, { queue }: Activity): Action | null {
  const slot = lowestFree(queue.map((queued) => queued.slot));
  if (slot >= (spec.config.planloom.verifySlots ?? 1)) return null;
  let allAheadPass = true;
  for (const candidate of queue.filter(isViable)) {
    const { stage } = candidate;
    const check = stage.kind === 'checking' && candidate.slot === null && stage.due[0];
    // A failure is examined only once the work ahead is known to pass, since that may be its cause.
    if (check && (allAheadPass || stage.failures.length === 0)) {
      const sha = stage.failures.length < RUNS ? stage.rebased.tip : stage.rebased.onto;
      return { kind: 'check', candidate, check, sha, slot };
    }
    allAheadPass &&= stage.kind === 'passed';
  }
  return null;
}

/** The stage of a candidate that has been rebased. `verify` has nothing to judge if it adds no commit. */
export function afterRebase({ spec }: RunState, { tasks }: Candidate, rebased: Rebased): Stage {
  const checks = unique(
    (tasks.length > 0 ? tasks : [null]).flatMap((task) => checksFor(spec.config, task, 'rebased')),
  );
  return withDue(
    rebased,
    checks.filter((check) => check === 'own' || rebased.tip !== rebased.onto),
  );
}

const withDue = (rebased: Rebased, due: CheckId<'rebased'>[]): Stage =>
  due.length > 0 ? { kind: 'checking', rebased, due, failures: [] } : { kind: 'passed', rebased };

/**
 * The stage of a candidate after one run of a check. `failure` is null if that run passed. A command
 * that fails is run again on the same commit, in case it is flaky, and `verify` then without the task.
 */
export function afterCheck(
  { verdicts }: Activity,
  candidate: Candidate,
  failure: Failure | null,
): Stage {
  const { tasks, stage } = candidate;
  if (stage.kind !== 'checking') return stage;
  const { rebased, due } = stage;
  const failures = failure ? [...stage.failures, failure] : stage.failures;
  const [first] = failures;
  if (!first || (!failure && failures.length < RUNS)) return withDue(rebased, due.slice(1));
  const isCommand = first.type === 'verify_failed' || first.type === 'check_failed';
  if (isCommand && failures.length < RUNS) return { ...stage, failures };
  const onBase =
    first.type === 'verify_failed' && tasks.length > 0
      ? verdicts.get(verdictKey(candidate, rebased.onto))
      : null;
  // A base that fails with another exit code usually has nothing to test yet, as in a new project.
  const baseFails = Boolean(onBase) && onBase?.exit === first.exit;
  const isBaseInDoubt = onBase === undefined || (baseFails && failures.length > RUNS);
  if (isBaseInDoubt && failures.length < 2 * RUNS) return { ...stage, failures };
  const problem: Failure = {
    ...first,
    checks: due.slice(0, 1),
    carry: { base_sha: rebased.parts?.at(-1)?.onto ?? rebased.onto, tip_sha: rebased.tip },
    ...(baseFails && { baseFails, message: `${FAILS_WITHOUT}\n${first.message}` }),
  };
  // A group is judged as a whole, and its last task is the one that was to make it pass.
  return { kind: 'rejected', problem, task: tasks.at(-1) ?? null };
}

/** The event that logs a candidate's landing. Null if it holds no task. */
export function landingOf(
  { tasks, verified, flaky, judgedBy }: Candidate,
  { tip, parts = [] }: Rebased,
): EventOf<'task.merged'> | null {
  const landings = tasks.map(({ task }, at) => ({
    task_id: task.id,
    commit_shas: parts[at]?.commits ?? [],
  }));
  const last = landings.pop();
  const commands = flaky.flatMap((check) =>
    check === 'own' ? judgedBy.own : (judgedBy.verify ?? []),
  );
  if (!last) return null;
  return {
    event: 'task.merged',
    task_id: last.task_id,
    feature_branch_sha_after_merge: tip,
    verified,
    commit_shas: last.commit_shas,
    landed_with: landings.length > 0 ? landings : undefined,
    flaky: commands.length > 0 ? commands : undefined,
  };
}

const FAILS_WITHOUT = 'The verify command fails on the branch without this task too.';

/** The events that log a failed check of a task or, with no task, of the base at the start. */
export function checkFailed(
  task: TaskState | null,
  failure: Failure,
  verified?: Verified,
): Event[] {
  const note = (message: string): Event[] => [{ event: 'run.note', message }];
  if (!task) {
    const isRed = failure.type === 'verify_failed';
    return isRed
      ? note(
          'The base is broken: verify failed on it before any task had landed. Nothing lands until verify passes.',
        )
      : [];
  }
  const failed = { ...failureEvent(task, failure, { actual_cost_usd: task.attemptUSD }), verified };
  return [
    ...(failure.baseFails
      ? note(`Task ${task.task.id}: ${FAILS_WITHOUT} The fault may not be the task's.`)
      : []),
    failed,
  ];
}

/** Runs `verify` on the base while the first agents work, so that a broken base is known early. */
export function enqueueBase(
  { spec, tipSha, hasResumed, landedSeq }: RunState,
  { queue, working, hasQueuedBase }: Activity,
): Action | null {
  const isAtStart = !hasResumed && !hasQueuedBase && landedSeq === 0 && queue.length === 0;
  if (!isAtStart || working.size === 0 || !spec.config.planloom.verify) return null;
  const stage = withDue({ kind: 'rebased', onto: tipSha, tip: tipSha, commits: [] }, ['verify']);
  return { kind: 'enqueue', tasks: [], after: null, stage };
}

/** Puts the next finished task, or group of tasks, at the end of the queue. */
export function enqueue(state: RunState, activity: Activity): Action | null {
  const { config } = state.spec;
  const { queue, working } = activity;
  const mustWait = landsInParallel(config)
    ? queue.some(({ stage }) => stage.kind === 'rebasing')
    : queue.length > 0;
  if (mustWait) return null;
  const isFree = (task: TaskState) =>
    task.phase.kind === 'checking' &&
    !isQueued(activity, task) &&
    !isCommanded(state, activity, task);
  for (const task of state.agenda.tasks('checking')) {
    if (!isFree(task)) continue;
    const tasks = groupOf(state, task);
    const isAvailable = (need: TaskState) =>
      hasLanded(need) ||
      (tasks.includes(need)
        ? isFree(need)
        : queue.some((queued) => queued.tasks.includes(need) && isViable(queued)));
    if (!tasks.every((member) => isFree(member) && needsOf(state, member).every(isAvailable)))
      continue;
    const obstacle = tasks.map((member) => obstacleTo(state, member)).find(Boolean);
    // The obstacle's event is logged only after the task's running review has ended.
    if (obstacle && !working.has(obstacle.task_id)) return record(obstacle);
    const isBusy = (member: TaskState) =>
      (working.get(member.task.id)?.kind ?? 'review') !== 'review';
    const awaitsPerson = (member: TaskState) =>
      reviewOf(member)?.state !== 'passed' && config.planloom.review?.agent === HUMAN;
    if (
      obstacle ||
      tasks.some((member) => isBusy(member) || awaitsPerson(member) || wouldOvertake(state, member))
    )
      continue;
    const ahead = queue.findLast(isViable);
    return { kind: 'enqueue', tasks, after: ahead?.tasks.length ? ahead : null };
  }
  return null;
}

function obstacleTo(state: RunState, task: TaskState): TaskEvent | null {
  if (mustLookAgain(state, task)) return askToRebase(task);
  if (!workOf(task)?.hasMerges || state.spec.config.concurrency.allowMergeCommitsInTasks)
    return null;
  const reason = 'Its branch holds a merge commit, and allowMergeCommitsInTasks is off.';
  return { event: 'task.merge_aborted', task_id: task.task.id, reason };
}

/** Whether landing the task now could undo the work of an agent that is resolving a conflict in the same files. */
const wouldOvertake = ({ agenda, spec }: RunState, task: TaskState) =>
  spec.config.planloom.repair &&
  agenda.first(
    'withJob',
    ({ resolving }) =>
      resolving &&
      conflictingPaths(resolving.conflict).some((path) => workOf(task)?.changed.includes(path)),
  );

export const askToRebase = ({ task }: TaskState): TaskEvent => ({
  event: 'task.told',
  task_id: task.id,
  cause: 'rebase',
  message: AFTER_REBASE,
});

/**
 * Whether starting early has misled the task in a way that a rebase would not show: a task that it
 * depends on was skipped or removed, or it only ran checks, on work that has changed since.
 */
function mustLookAgain(state: RunState, task: TaskState): boolean {
  const { earlyOn, drafted } = task;
  if (earlyOn.size + drafted.size === 0) return false;
  if ([...drafted.keys()].some((id) => !state.tasks.has(id))) return true;
  const onlyChecked = task.task.isCheck || workOf(task)?.commits.length === 0;
  const isBorrowed = ({ task: { id } }: TaskState) => earlyOn.has(id) || drafted.has(id);
  return state.agenda.dependencies
    .ancestorsOf(task, isBorrowed)
    .some(
      (need) => isLeftOut(need) || (onlyChecked && workOf(need)?.tip !== earlyOn.get(need.task.id)),
    );
}

/** Whether the work that the task started early on has changed, or is not going to land before it. */
export const earlyBaseChanged = (state: RunState, task: TaskState) =>
  [...task.earlyOn].some(([id, tip]) => {
    const other = state.tasks.get(id);
    const landsFirst =
      other && (other.phase.kind === 'landed' || groupOf(state, task).includes(other));
    return !landsFirst || workOf(other)?.tip !== tip;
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
    return { kind: 'enqueue', tasks: [], after: null, stage: { kind: 'passed', rebased } };
  }
  if (hasBranch) return { kind: 'end-merge' };
  return merging
    ? { kind: 'enqueue', tasks: [], after: null }
    : record({ event: 'run.merging', from_sha: branch, onto_sha: base, index_stages: [] });
}
