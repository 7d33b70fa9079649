// When a review starts, and what follows from its verdict.
import { HUMAN } from '../../plan/graph/graph-task';
import { isInFlight, lowestFree, record, slotsOf, type Action, type Activity } from './activity';
import { canAfford, reserve } from './budget';
import { isCommanded, whyRefusedTo } from './commands';
import type { Event } from './events';
import { askForChanges, askForFinalChanges, describeFindings } from './messages';
import type { RunState } from './state';
import { reviewOf, workOf, type TaskState } from './task';

/** A reviewer that gives no verdict is asked once more. */
const MOST_FAILURES = 2;

/** Sends a review's findings back to the task's agent, or hands the task to a person. */
export function followVerdict(state: RunState, { working }: Activity): Action | null {
  for (const task of state.agenda.tasks('checking')) {
    const event = !working.has(task.task.id) && afterReview(state, task);
    if (event) return record(event);
  }
  return null;
}

function afterReview({ spec }: RunState, task: TaskState): Event | null {
  const { agent = HUMAN, rounds = 0 } = spec.config.planloom.review ?? {};
  const [task_id, review, { reviews }] = [task.task.id, reviewOf(task), task];
  const wait = (message: string): Event => ({
    event: 'task.waiting',
    task_id,
    reason: 'review',
    message,
  });
  if (review?.state === 'due') return agent === HUMAN ? wait('It is ready for your review.') : null;
  if (review?.state === 'changes') {
    return reviews.rounds >= rounds
      ? wait(`The reviewer still asks for changes:\n${describeFindings(reviews.findings)}`)
      : { event: 'task.told', task_id, cause: 'review', message: askForChanges(reviews.findings) };
  }
  if (review?.state !== 'failed') return null;
  const { message, until } = review;
  if (until) return { event: 'task.waiting', task_id, reason: 'limit', message, until };
  if (reviews.failures < MOST_FAILURES && agent !== HUMAN) return { event: 'task.woken', task_id };
  return wait(`It could not be reviewed. ${message}`);
}

export const isReviewDue = ({ spec }: RunState, task: TaskState) =>
  reviewOf(task)?.state === 'due' && (spec.config.planloom.review?.agent ?? HUMAN) !== HUMAN;

/** How many more agents of any kind the provider allows. */
export const providerRoom = ({ spec }: RunState, activity: Activity) =>
  (spec.config.planloom.providerRateLimitConcurrency ?? Infinity) -
  slotsOf(activity, 'turn').length -
  slotsOf(activity, 'review').length;

/** Reviewers have as many slots as tasks do, and separate ones, so that a review never delays a task. */
export function startReview(state: RunState, activity: Activity): Action | null {
  const taken = slotsOf(activity, 'review');
  if (taken.length >= state.spec.concurrency || providerRoom(state, activity) <= 0) return null;
  for (const task of state.agenda.tasks('checking')) {
    if (
      !isReviewDue(state, task) ||
      activity.working.has(task.task.id) ||
      isCommanded(state, activity, task)
    )
      continue;
    if (isLimited(state, state.spec.config.planloom.review?.agent)) return null;
    if (task.reservation) return { kind: 'review', task, slot: lowestFree(taken) };
    if (canAfford(state, activity, task)) return record(reserve(state, task));
  }
  return null;
}

/** Whether a task has hit this agent's rate or usage limit, which its other jobs would hit too. */
export const isLimited = ({ agenda, spec }: RunState, agent: string | undefined) =>
  // A task with finished work was stopped by its reviewer's limit.
  agenda.first(
    'limited',
    (task) => agent === (workOf(task) ? spec.config.planloom.review?.agent : task.task.agent),
  ) !== undefined;

/** Sends each finding of the final review to the task that wrote that code. */
export function followFinalReview(state: RunState, activity: Activity): Action | null {
  const { untold, findings } = state.finalReview;
  for (const task_id of untold) {
    const task = state.tasks.get(task_id);
    // A finding stays open if its task cannot be sent a message now.
    if (
      task?.phase.kind !== 'landed' ||
      whyRefusedTo(state, task, 'tell') ||
      isInFlight(activity, task)
    )
      continue;
    const message = askForFinalChanges(findings.filter((finding) => finding.task === task_id));
    return record({ event: 'task.told', task_id, cause: 'final_review', message });
  }
  return null;
}

/**
 * Whether something has landed that the final reviewer has not seen. Call this only after every
 * task has landed.
 */
export function isFinalReviewDue({ spec, finalReview, landedSeq, tipSha }: RunState): boolean {
  const { final, agent } = spec.config.planloom.review ?? {};
  const hasNews = landedSeq > finalReview.verdictSeq && tipSha !== spec.baseSha;
  return (
    Boolean(final) && agent !== HUMAN && hasNews && finalReview.failures.length < MOST_FAILURES
  );
}
