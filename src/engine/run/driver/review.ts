import { verdictIn } from '../../agents/review';
import { messageOf } from '../../base/refusal';
import { interruptionOf, RunnerError, type JobStatus } from '../../jobs/job';
import { Stopped } from '../context/failure';
import { supervisorCapUSD } from '../core/budget';
import type { EventOf } from '../core/events';
import type { TaskState } from '../core/state';
import { requireRoom, type Effects, type OnProgress } from './effects';
import { isLimit, limitEnd } from './limits';

type Outcome = Pick<EventOf<'task.reviewed'>, 'verdict'> & Partial<EventOf<'task.reviewed'>>;

const recordEnd = (effects: Effects, { task }: TaskState, outcome: Outcome) =>
  effects.record({
    event: 'task.reviewed',
    task_id: task.id,
    findings: [],
    actual_cost_usd: 0,
    ...outcome,
  });

/** Takes a review from its start to its agent's launch. False when it did not get that far. */
export async function startReview(
  effects: Effects,
  task: TaskState,
  slot: number,
  signal: AbortSignal,
) {
  const { state } = effects;
  const agent = state.spec.config.planloom.review?.agent ?? '';
  effects.record({ event: 'task.review_started', task_id: task.task.id, agent, slot });
  try {
    await effects.launchReview({ task, slot, signal }, supervisorCapUSD(state, task));
    return true;
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    requireRoom(effects);
    const message = effects.hideSecrets(messageOf(error));
    recordEnd(
      effects,
      task,
      error instanceof Stopped ? { verdict: 'stopped' } : { verdict: 'failed', message },
    );
    return false;
  }
}

export async function followReview(
  effects: Effects,
  task: TaskState,
  signal: AbortSignal,
  onProgress: OnProgress,
) {
  const status = await effects.follow(task, signal, onProgress);
  onProgress(status);
  recordEnd(effects, task, {
    ...outcomeOf(status, task, effects.now()),
    actual_cost_usd: status.costUSD,
    agent_ended_at: status.state === 'ended' ? status.endedAt : undefined,
  });
}

function outcomeOf(status: JobStatus, { review }: TaskState, now: number): Outcome {
  // It counts, since a reviewer that is lost every time would otherwise be paid for without end.
  const hasDied = status.state === 'lost' && status.costUSD !== 0;
  const message = hasDied ? "The reviewer's supervisor died." : interruptionOf(status);
  if (message) return { verdict: 'failed', message };
  if (status.state !== 'ended' || status.end.kind === 'stopped') return { verdict: 'stopped' };
  const { end, answer } = status;
  const failed = (message: string, until?: string): Outcome => ({
    verdict: 'failed',
    message,
    until,
  });
  if (isLimit(end)) return failed(end.message, limitEnd(end, review.failures, now));
  if (end.kind === 'failed') return failed(end.message);
  if (end.kind === 'timeout') return failed('The reviewer was stopped at perSubagentTimeoutMs.');
  if (end.kind === 'over-cap') return failed('The reviewer was stopped at its cap.');
  return (
    verdictIn(answer ?? '') ?? failed("The reviewer's answer holds no verdict that can be read.")
  );
}
