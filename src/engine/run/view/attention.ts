import { dirname } from 'node:path';
import { listOf } from '../../base/words';
import { readJob } from '../../jobs/watch';
import type { RunView, TaskView } from './run-view';

export interface Attention {
  taskId: string | null;
  kind: 'waiting' | 'concern' | 'denied' | 'skipped' | 'manual' | 'partial' | 'note';
  /** It may hold an agent's words, and several lines. */
  text: string;
}

const MOST_CONCERNS = 10;

const WAITS = {
  question: 'asks',
  blocked: 'is blocked',
  manual: 'is for you to do',
  review: 'is held at review',
  limit: 'has reached a limit',
};

/** Such as "Task 2 asks: Left or right?". */
export const describeWait = ({ id, waiting }: TaskView) =>
  waiting ? `Task ${id} ${WAITS[waiting.reason]}: ${waiting.message}` : '';

/** What a person must know of a run before they trust it, the most pressing first. */
export function attention({ tasks, notes }: RunView): Attention[] {
  const of = (kind: Attention['kind'], textsOf: (task: TaskView) => string | string[] | false) =>
    tasks.flatMap((task) =>
      [textsOf(task) || []].flat().map((text) => ({ taskId: task.id, kind, text })),
    );
  return [
    ...of('waiting', describeWait),
    ...of('concern', ({ id, concerns }) => {
      const more = concerns.length - MOST_CONCERNS;
      const rest = more > 0 ? [`${more} more concerns.`] : [];
      return [...concerns.slice(0, MOST_CONCERNS), ...rest].map((text) => `Task ${id}: ${text}`);
    }),
    ...of(
      'partial',
      ({ id, partial }) =>
        partial && `Task ${id} was taken as it stood, on your word, and may be incomplete.`,
    ),
    ...of(
      'denied',
      ({ id, deniedTools }) =>
        deniedTools.length > 0 && `Task ${id} was denied ${listOf(deniedTools)}.`,
    ),
    ...of(
      'skipped',
      ({ id, name, leftOut }) => leftOut && `Task ${id} was skipped, and is not ticked: ${name}`,
    ),
    ...of(
      'manual',
      ({ id, name, manual, state }) =>
        manual && state === 'merged' && `Task ${id} is done on your word alone: ${name}`,
    ),
    ...notes.map((text) => ({ taskId: null, kind: 'note' as const, text })),
  ];
}

/** Whether the task failed because its agent is not logged in. Only its job's record has the cause. */
export function lacksLogin({ errorType, agentLog }: TaskView): boolean {
  if (errorType !== 'other' || !agentLog) return false;
  const job = readJob(dirname(agentLog));
  return job.state === 'ended' && job.end.kind === 'failed' && job.end.cause === 'not-logged-in';
}
