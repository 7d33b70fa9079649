import { dirname } from 'node:path';
import { listOf } from '../../base/words';
import { readJob } from '../../jobs/watch';
import type { Finding } from '../core/events';
import { describeFindings } from '../core/messages';
import type { RunView, TaskView } from './run-view';

export interface Attention {
  taskId: string | null;
  kind:
    | 'final'
    | 'waiting'
    | 'concern'
    | 'overruled'
    | 'partial'
    | 'denied'
    | 'skipped'
    | 'manual'
    | 'proposed'
    | 'flaky'
    | 'minor'
    | 'note';
  /** It may hold an agent's words, and several lines. */
  text: string;
}

const MOST_PER_TASK = 10;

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

const describeFinding = (finding: Finding) => describeFindings([finding]).slice('- '.length);

/** Keeps one task from filling the list. */
function firstFew(texts: string[], noun: string): string[] {
  const more = texts.length - MOST_PER_TASK;
  return [...texts.slice(0, MOST_PER_TASK), ...(more > 0 ? [`${more} more ${noun}.`] : [])];
}

/** What a person must know about a run before they trust it, the most pressing first. */
export function attention(view: RunView): Attention[] {
  const { tasks, notes, finalReview, proposedTasks, flakyChecks } = view;
  const of = (kind: Attention['kind'], textsOf: (task: TaskView) => string | string[] | false) =>
    tasks.flatMap((task) =>
      [textsOf(task) || []].flat().map((text) => ({ taskId: task.id, kind, text })),
    );
  const ofRun = (kind: Attention['kind'], texts: string[]) =>
    texts.map((text) => ({ taskId: null, kind, text }));
  const findingsOf = ({ state, findings }: TaskView, introduction: string) =>
    firstFew(state === 'merged' ? findings.map(describeFinding) : [], 'findings').map(
      (text) => `${introduction}: ${text}`,
    );
  const final = finalReview?.findings.map(describeFinding) ?? [];
  const isPass = finalReview?.state === 'pass';
  const unreviewed = finalReview?.state === 'failed' ? [finalReview.error] : [];
  return [
    ...ofRun('final', [
      ...(isPass ? [] : final).map((text) => `Open finding of the final review: ${text}`),
      ...unreviewed.map((error) => `The final review gave no verdict. ${error}`),
    ]),
    ...of('waiting', describeWait),
    ...of('concern', ({ id, concerns }) =>
      firstFew(concerns, 'concerns').map((text) => `Task ${id}: ${text}`),
    ),
    ...of('overruled', (task) =>
      task.overruled.flatMap((check) =>
        check === 'review'
          ? findingsOf(task, `Task ${task.id} was accepted with an open finding`)
          : `Task ${task.id} was accepted although it failed the ${check} check.`,
      ),
    ),
    ...of(
      'partial',
      ({ id, partial }) =>
        partial && `Task ${id} was accepted before its agent had finished, and may be incomplete.`,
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
        manual && state === 'merged' && `Task ${id} was marked done by hand, unchecked: ${name}`,
    ),
    ...ofRun(
      'proposed',
      // The final review's proposals are its open findings, which are listed above.
      proposedTasks.flatMap(({ name, from }) =>
        from === null ? [] : `Task ${from} proposes a new task: ${name}`,
      ),
    ),
    ...ofRun(
      'flaky',
      flakyChecks.map(
        (check) => `A check is flaky. It failed, then passed on the same commit: ${check}`,
      ),
    ),
    ...of(
      'minor',
      (task) =>
        !task.overruled.includes('review') &&
        findingsOf(task, `Task ${task.id} passed review with a minor finding`),
    ),
    ...ofRun(
      'minor',
      (isPass ? final : []).map((text) => `Minor finding of the final review: ${text}`),
    ),
    ...ofRun('note', notes),
  ];
}

/** Whether the task failed because its agent is not logged in. Only its job's record has the cause. */
export function lacksLogin({ errorType, agentLog }: TaskView): boolean {
  if (errorType !== 'other' || !agentLog) return false;
  const job = readJob(dirname(agentLog));
  return job.state === 'ended' && job.end.kind === 'failed' && job.end.cause === 'not-logged-in';
}
