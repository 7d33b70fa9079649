import { totalUSD } from '../../base/money';
import { formatCost, formatDuration, tasksLabel } from '../../base/words';
import type { TaskView } from './run-view';

/** The tasks that have landed, or were ticked before the run. One that the user skipped is not done. */
export const doneCount = (tasks: TaskView[]) =>
  tasks.filter(({ state, leftOut }) => state === 'merged' || (state === 'skipped' && !leftOut))
    .length;

const KINDS = { agent: 'Agents', review: 'Reviews', verify: 'Verify', wait: 'Waiting' } as const;

/** The length of the union of the intervals. */
export function covered(intervals: (readonly [number, number])[]): number {
  let [total, reached] = [0, 0];
  for (const [start, end] of intervals.toSorted(([a], [b]) => a - b)) {
    total += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return total;
}

/** The start and end of each turn in the task's latest attempt. A running turn ends now. */
export const turnsOf = ({ startedAt, spans, state }: TaskView) =>
  spans.flatMap(({ kind, start, end }) =>
    kind === 'agent' && (end || state === 'running') && startedAt && start >= startedAt
      ? [[Date.parse(start), end ? Date.parse(end) : Date.now()] as const]
      : [],
  );

export function timeAtWork(task: TaskView): string | null {
  const turns = turnsOf(task);
  return turns.length > 0 ? formatDuration(covered(turns)) : null;
}

/**
 * A table row for each kind of work: its total time over all tasks, and the time during which it
 * did not overlap with the kinds in earlier rows.
 */
export function timeSpent(tasks: TaskView[]): string[][] {
  const spans = tasks.flatMap((task) => task.spans);
  const before: [number, number][] = [];
  return Object.entries(KINDS).flatMap(([kind, label]) => {
    const own = spans.flatMap((span): [number, number][] =>
      span.kind === kind && span.end ? [[Date.parse(span.start), Date.parse(span.end)]] : [],
    );
    if (own.length === 0) return [];
    const hidden = covered(before);
    before.push(...own);
    const sum = own.reduce((ms, [start, end]) => ms + end - start, 0);
    return [[label, formatDuration(sum), formatDuration(covered(before) - hidden)]];
  });
}

const wasted = (tasks: TaskView[]) => formatCost(totalUSD(tasks.map(({ wastedUSD }) => wastedUSD)));
const usedDrafts = ({ startedOnDrafts }: TaskView) => startedOnDrafts.length > 0;

export const describeEarlyStarts = (tasks: TaskView[]) =>
  `Starting early wasted ${wasted(tasks.filter((task) => !usedDrafts(task)))}, on work that had to be adapted or was left out.`;

/** Empty if no task started on a draft. The time is a sum over tasks, so the run may have gained less. */
export function describeDrafts(tasks: TaskView[]): string {
  const early = tasks.filter(usedDrafts);
  if (early.length === 0) return '';
  const saved = formatDuration(early.reduce((ms, { savedMs }) => ms + savedMs, 0));
  return `${tasksLabel(early.map(({ id }) => id))} started on drafts. That saved ${saved} of waiting in all, and wasted ${wasted(early)} on work that had to be adapted or was left out.`;
}
