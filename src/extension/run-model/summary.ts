// The words beside a run or a task, wherever it is shown.
import { formatCost, formatDuration } from '../../engine/base/words';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { timeAtWork } from '../../engine/run/view/time-spent';
import { progressOf, runLook, TASK_LOOKS } from './appearance';

export const joined = (...parts: (string | false | null | undefined)[]) =>
  parts.filter(Boolean).join(' · ');

const between = (start: string, end: string | null) =>
  formatDuration((end ? Date.parse(end) : Date.now()) - Date.parse(start));

/** A cost in words. Zero is left out, and an unknown cost says so. */
export function costOf({ costUSD }: { costUSD: number | null }) {
  if (costUSD === null) return 'cost unknown';
  return costUSD > 0 && formatCost(costUSD);
}

const WAIT_WORDS = {
  question: 'has a question',
  blocked: 'is blocked',
  manual: 'is for you to do',
  review: 'needs your review',
  limit: 'has reached a usage limit',
};

export function waitWords({ reason, until }: NonNullable<TaskView['waiting']>) {
  const time = until && new Date(until).toLocaleTimeString([], { timeStyle: 'short' });
  return WAIT_WORDS[reason] + (time ? `, and goes on at ${time}` : '');
}

/** Short enough for a node of the graph. */
export function stateWord({ state, reviewing, leftOut, manual, noChanges }: TaskView): string {
  if (reviewing) return 'in review';
  if (leftOut) return 'left out';
  if (state === 'merged' && manual) return 'done by hand';
  return state === 'merged' && noChanges ? 'no changes' : TASK_LOOKS[state].word;
}

function stateOf(task: TaskView, { status }: RunView): string {
  const { state, errorType, waitingFor } = task;
  if (task.waiting) return waitWords(task.waiting);
  if (state === 'failed' && errorType) return `failed: ${errorType.replaceAll('_', ' ')}`;
  if (state !== 'pending') return stateWord(task);
  if (task.overBudget) return 'waits for budget';
  if (waitingFor.length) return `waits for ${waitingFor.map(({ id }) => id).join(', ')}`;
  return status === 'running' ? 'waits for a slot' : 'not started';
}

export function taskSummary(task: TaskView, view: RunView) {
  const started = task.state !== 'pending' && task.startedAt !== null;
  return joined(
    stateOf(task, view),
    task.partial && 'partial work',
    task.manual && task.state === 'pending' && 'manual',
    started && task.attempt > 1 && `attempt ${task.attempt}`,
    started && task.turn > 1 && `turn ${task.turn}`,
    started && timeAtWork(task),
    started && costOf(task),
    task.container && task.node && `on ${task.node}`,
  );
}

export const runSummary = (view: RunView) =>
  joined(
    runLook(view).word,
    progressOf(view.tasks),
    view.status === 'succeeded' && between(view.startedAt, view.endedAt),
    costOf(view),
  );

export const describeFinding = ({ file, line, message }: TaskView['findings'][number]) =>
  file ? `${file}${line ? `:${line}` : ''}: ${message}` : message;
