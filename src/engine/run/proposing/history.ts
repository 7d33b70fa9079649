// What this repository's earlier runs say of cost and time.
import { entryOf } from '../../base/collections';
import { roundUSD } from '../../base/money';
import type { Repository } from '../../git/repository';
import type { RunTask } from '../core/spec';
import { everyTaskEver, type TaskState } from '../core/state';
import type { Span } from '../core/task-state';
import { stateFolderOf } from '../storage/paths';
import { readableState, runFolders } from '../storage/runs';

const RECENT_RUNS = 20;

/** The tasks that an agent completed in the latest runs, newest first. */
export const historyOf = (repository: Repository): TaskState[] =>
  runFolders(stateFolderOf(repository))
    .slice(0, RECENT_RUNS)
    .flatMap((folder) => readableState(folder) ?? [])
    .flatMap(everyTaskEver)
    .filter(({ completed, attempt }) => completed && attempt > 0);

export function median(values: number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : roundUSD((low + high) / 2);
}

const durations = ({ spans }: TaskState, wanted: Span['kind']) =>
  spans.flatMap(({ kind, start, end }) =>
    kind === wanted && end ? Date.parse(end) - Date.parse(start) : [],
  );

export const usualMs = (history: TaskState[], kind: Span['kind']) =>
  median(history.flatMap((task) => durations(task, kind)));

const agentMs = (task: TaskState) => durations(task, 'agent').reduce((sum, ms) => sum + ms, 0);
const sizeOf = ({ body }: RunTask) => Math.max(1, body.end - body.start);

/** A task's length says something of its time, but little, so it counts only within these bounds. */
const [LEAST_FACTOR, MOST_FACTOR] = [0.5, 2];

/** Each task with its own time if it has run before, or else its agent's usual one, scaled by its length. */
export function withExpectedTimes(tasks: RunTask[], history: TaskState[]): RunTask[] {
  const before = new Map(
    history.toReversed().map((old) => [`${old.task.agent} ${old.task.textHash}`, old]),
  );
  const usual = new Map<string, { ms?: number; size?: number }>();
  const usualFor = (agent: string) => {
    const own = history.filter(({ task }) => task.agent === agent);
    const like = own.length > 0 ? own : history;
    return { ms: median(like.map(agentMs)), size: median(like.map(({ task }) => sizeOf(task))) };
  };
  return tasks.map((task) => {
    const { ms, size = 1 } = entryOf(usual, task.agent, () => usualFor(task.agent));
    if (ms === undefined) return task;
    const same = before.get(`${task.agent} ${task.textHash}`);
    const factor = Math.min(MOST_FACTOR, Math.max(LEAST_FACTOR, sizeOf(task) / size));
    return { ...task, estimateMs: Math.round(same ? agentMs(same) : ms * factor) };
  });
}
