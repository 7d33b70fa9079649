// When a review starts, and what follows from its verdict.
import { HUMAN } from '../../plan/graph/graph-task';
import { lowestFree, record, slotsOf, type Action, type Activity } from './activity';
import { canAfford, reserve } from './budget';
import { isCommanded } from './commands';
import type { Event } from './events';
import { askForChanges, describeFindings } from './messages';
import type { RunState } from './state';
import { reviewOf, type TaskState } from './task';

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
    if (task.reservation) return { kind: 'review', task, slot: lowestFree(taken) };
    if (canAfford(state, activity, task)) return record(reserve(state, task));
  }
  return null;
}
