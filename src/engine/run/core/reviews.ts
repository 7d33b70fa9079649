// When a review starts, and what follows from its verdict.
import { HUMAN } from '../../plan/graph/graph-task';
import { lowestFree, record, slotsOf, type Action, type Activity } from './activity';
import { canAfford, reserve } from './budget';
import type { Event } from './events';
import { askForChanges, describeFindings } from './messages';
import type { RunState, TaskState } from './state';
import { commandedTask } from './steering';

/** A reviewer that gives no verdict is asked once more. */
const MOST_FAILURES = 2;

/** Sends findings back, or hands the task to a person. */
export function followVerdict(state: RunState, { working }: Activity): Action | null {
  for (const task of state.agenda.tasks('completed')) {
    const event = !working.has(task.task.id) && afterReview(state, task);
    if (event) return record(event);
  }
  return null;
}

function afterReview({ spec }: RunState, { task, review }: TaskState): Event | null {
  const { agent = HUMAN, rounds = 0 } = spec.config.planloom.review ?? {};
  const wait = (message: string): Event => ({
    event: 'task.waiting',
    task_id: task.id,
    reason: 'review',
    message,
  });
  if (review.state === 'due') return agent === HUMAN ? wait('It is ready for your review.') : null;
  if (review.state === 'changes') {
    if (review.rounds >= rounds) {
      return wait(`The reviewer still asks for changes:\n${describeFindings(review.findings)}`);
    }
    return {
      event: 'task.told',
      task_id: task.id,
      cause: 'review',
      message: askForChanges(review.findings),
    };
  }
  if (review.state !== 'failed') return null;
  const { message = '', until } = review.last ?? {};
  if (until) return { event: 'task.waiting', task_id: task.id, reason: 'limit', message, until };
  if (review.failures < MOST_FAILURES && agent !== HUMAN)
    return { event: 'task.woken', task_id: task.id };
  return wait(`It could not be reviewed. ${message}`);
}

export const isReviewDue = ({ spec }: RunState, { status, review, accepted }: TaskState) =>
  status === 'completed' &&
  !accepted &&
  review.state === 'due' &&
  (spec.config.planloom.review?.agent ?? HUMAN) !== HUMAN;

/** How many more agents of any kind the provider allows. */
export const providerRoom = ({ spec }: RunState, activity: Activity) =>
  (spec.config.planloom.providerRateLimitConcurrency ?? Infinity) -
  slotsOf(activity, 'turn').length -
  slotsOf(activity, 'review').length;

/** Reviewers have slots of their own, as many as the tasks have, so that a review holds no task up. */
export function startReview(state: RunState, activity: Activity): Action | null {
  const taken = slotsOf(activity, 'review');
  if (taken.length >= state.spec.concurrency || providerRoom(state, activity) <= 0) return null;
  const commanded = commandedTask(state, activity);
  for (const task of state.agenda.tasks('completed')) {
    if (!isReviewDue(state, task) || activity.working.has(task.task.id) || task === commanded)
      continue;
    if (task.reservation) return { kind: 'review', task, slot: lowestFree(taken) };
    if (canAfford(state, activity, task)) return record(reserve(state, task));
  }
  return null;
}
