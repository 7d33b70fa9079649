import { runsScripts } from '../../agents/inspect';
import { entryOf } from '../../base/collections';
import { roundUSD } from '../../base/money';
import type { Repository } from '../../git/repository';
import type { Config } from '../../plan/config/config';
import { remainingTimes, type RunTask } from '../core/spec';
import { everyTaskEver } from '../core/state';
import { workOf, type Span, type TaskState } from '../core/task';
import { stateFolderOf } from '../storage/paths';
import { readableState, runFolders } from '../storage/runs';
import type { Estimate } from '../view/proposal';

// Estimates cost and time from this repository's earlier runs.

const RECENT_RUNS = 20;

/** The tasks that an agent completed in the latest runs, newest first. */
export const historyOf = (repository: Repository): TaskState[] =>
  runFolders(stateFolderOf(repository))
    .slice(0, RECENT_RUNS)
    .flatMap((folder) => readableState(folder) ?? [])
    .flatMap(everyTaskEver)
    .filter((task) => workOf(task) && task.attempt > 0);

function median(values: number[]): number | undefined {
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

/**
 * The length of a task's text predicts its time only weakly, so its effect is limited to these
 * factors.
 */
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

const FIRST_GUESS_USD = 1;

/** What a task is expected to cost with each agent. */
export function estimator(history: TaskState[], { planloom, budgets }: Config) {
  const estimates = new Map<string, Estimate>();
  const estimate = (agent: string): Estimate => {
    const set = planloom.agents[agent]?.estimateUSD;
    if (set !== undefined) return { agent, usd: set, source: 'config', tasks: 0, capped: false };
    const costs = history
      .filter(({ task }) => task.agent === agent)
      .flatMap(({ attemptUSD }) => attemptUSD ?? []);
    const usual = median(costs) ?? (runsScripts(agent) ? 0 : FIRST_GUESS_USD);
    // The estimate is capped, so that only one that the user has set can get a task refused.
    const usd = Math.min(usual, budgets.perSubagentUSD ?? Infinity);
    const source = costs.length > 0 ? 'history' : runsScripts(agent) ? 'no-model' : 'guess';
    return { agent, usd, source, tasks: costs.length, capped: usd < usual };
  };
  return (agent: string) => entryOf(estimates, agent, () => estimate(agent));
}

/**
 * A review only reads, while a task also writes and tests, so it is assumed to cost this share of a
 * task.
 */
const REVIEW_SHARE = 0.3;

/** What one review costs here, or else a share of what a task costs with that agent. */
export function reviewEstimateUSD(history: TaskState[], taskUSD: number): number {
  const costs = history.flatMap((task) => {
    // A review that was cut short has no cost yet, and would lower the mean.
    const [ended, { costUSD }] = [durations(task, 'review').length, task.reviews];
    return ended > 0 && costUSD !== null ? costUSD / ended : [];
  });
  return median(costs) ?? roundUSD(taskUSD * REVIEW_SHARE);
}

export interface Conditions {
  slots: number;
  verifyMs: number;
  reviewMs: number;
  verifySlots: number;
  startEarly: boolean;
}

const msOf = ({ estimateMs = 1 }: RunTask) => estimateMs;

/** One task at a time, each followed by its checks. */
export const oneAtATimeMs = (tasks: RunTask[], { verifyMs, reviewMs }: Conditions) =>
  tasks.reduce((sum, task) => sum + msOf(task) + verifyMs + reviewMs, 0);

/**
 * For each task, the tasks that must finish before it starts: all its ancestors, except those whose
 * drafts it starts on.
 */
function blockersIn(tasks: RunTask[]): Map<RunTask, string[]> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const blockersOf = (task: RunTask) => {
    const above = new Set([task]);
    for (const each of above) {
      // A task that starts on no draft has waited for everything above it already.
      if (each !== task && !each.draftedNeeds && !task.draftedNeeds?.includes(each.id)) continue;
      for (const need of each.needs.flatMap(({ id }) => byId.get(id) ?? [])) above.add(need);
    }
    return [...above].slice(1).flatMap(({ id }) => (task.draftedNeeds?.includes(id) ? [] : id));
  };
  return new Map(tasks.map((task) => [task, blockersOf(task)]));
}

/** The wall time of a run in which each task takes its expected time, and passes its checks. */
export function wallMs(tasks: RunTask[], conditions: Conditions): number {
  const { slots, verifyMs, reviewMs, verifySlots, startEarly } = conditions;
  const [ranks, blockers] = [remainingTimes(tasks), blockersIn(tasks)];
  let pending = tasks.toSorted((a, b) => (ranks.get(b.id) ?? 0) - (ranks.get(a.id) ?? 0));
  /**
   * When each task lets its dependents start. A dependency that is not in `tasks` has already
   * landed.
   */
  const freesAt = new Map(tasks.map(({ id }) => [id, Infinity]));
  const readyAt = (task: RunTask) =>
    (blockers.get(task) ?? []).reduce((latest, id) => Math.max(latest, freesAt.get(id) ?? 0), 0);
  const running: { task: RunTask; end: number }[] = [];
  /**
   * Finished tasks that wait for their checks. One that started on drafts waits here for its
   * dependencies.
   */
  const finished: RunTask[] = [];
  const isNext = ({ needs }: RunTask) => needs.every(({ id }) => freesAt.get(id) !== Infinity);
  const verifiers = Array<number>(verifySlots).fill(0);
  let [now, landedAt] = [0, 0];
  while (pending.length + running.length > 0) {
    const starting = pending
      .filter((task) => readyAt(task) <= now)
      .slice(0, slots - running.length);
    pending = pending.filter((task) => !starting.includes(task));
    running.push(...starting.map((task) => ({ task, end: now + msOf(task) })));
    running.sort((a, b) => a.end - b.end);
    const nextStart = running.length < slots ? Math.min(...pending.map(readyAt)) : Infinity;
    const [first] = running;
    now = Math.min(nextStart, first?.end ?? Infinity);
    if (first?.end !== now) continue;
    running.shift();
    finished.push(first.task);
    for (let next; (next = finished.find(isNext));) {
      finished.splice(finished.indexOf(next), 1);
      const verified = Math.max(now, verifiers.sort((a, b) => a - b).shift() ?? 0) + verifyMs;
      verifiers.push(verified);
      landedAt = Math.max(landedAt, verified, now + reviewMs);
      freesAt.set(next.id, startEarly ? now : landedAt);
    }
  }
  return landedAt;
}
