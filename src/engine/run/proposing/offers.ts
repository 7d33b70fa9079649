import { movesSessions, runsScripts } from '../../agents/inspect';
import { formatCost, formatDuration } from '../../base/words';
import { BUILT_IN_AGENT_NAMES } from '../../plan/config/parse-config';
import { HUMAN } from '../../plan/graph/graph-task';
import { isInstalled } from '../../platform/exec';
import type { RunSpec, RunTask } from '../core/spec';
import { isShort } from '../core/starts';
import type { TaskState } from '../core/task';
import type { Forecast, Offer } from '../view/proposal';
import { oneAtATimeMs, usualMs, wallMs, type Conditions } from './estimates';

/** With no history, checks are taken to last these shares of a task, only to see what would help. */
const [VERIFY_SHARE, REVIEW_SHARE] = [0.25, 0.5];
/** A setting that saves less than this share of the time is not worth a question. */
const LEAST_GAIN = 0.05;
const LEAST_SHORT_TASKS = 4;
/** The forecast's cost grows with the square of this. */
const MOST_TASKS = 500;

const setting = (
  id: string,
  value: string | number | boolean,
  title: string,
  detail: string,
): Offer => ({
  ...{ id, title, detail },
  settings: [{ path: ['planloom', ...id.split('.')], value }],
});

/** How long the run should take, and the settings that would make it faster. */
export function forecastOf(spec: RunSpec, tasks: RunTask[], history: TaskState[]) {
  const { verify, review, verifySlots = 1, startEarly = false } = spec.config.planloom;
  const offers: Offer[] = [];
  if (tasks.length === 0 || tasks.length > MOST_TASKS) return { forecast: null, offers };
  const taskMs = usualMs(history, 'agent') ?? 1;
  const hasReviewer = review && review.agent !== HUMAN;
  const now: Conditions = {
    ...{ slots: spec.concurrency, verifySlots, startEarly },
    verifyMs: verify ? (usualMs(history, 'verify') ?? taskMs * VERIFY_SHARE) : 0,
    reviewMs: hasReviewer ? (usualMs(history, 'review') ?? taskMs * REVIEW_SHARE) : 0,
  };
  const wall = wallMs(tasks, now);
  const saving = (change: Partial<Conditions>) => {
    const saved = wall - wallMs(tasks, { ...now, ...change });
    if (saved < wall * LEAST_GAIN || saved === 0) return null;
    return history.length > 0 ? ` Saves about ${formatDuration(saved)}.` : '';
  };
  const slots = Math.max(2, spec.concurrency);
  const [bySlots, byStart] = [saving({ verifySlots: slots }), saving({ startEarly: true })];
  if (bySlots !== null) {
    const detail = `Finished tasks need not queue for verify, if your tests take their ports from PLANLOOM_SLOT.${bySlots}`;
    offers.push(setting('verifySlots', slots, `Verify up to ${slots} tasks at once`, detail));
  }
  if (byStart !== null) {
    const detail = `A task can start on its needs' work while that is still checked. If a need then changes, this can waste money.${byStart}`;
    offers.push(setting('startEarly', true, 'Start tasks early', detail));
  }
  const forecast: Forecast = {
    wallMs: wall,
    oneAtATimeMs: oneAtATimeMs(tasks, now),
    tasks: history.length,
  };
  return { forecast: history.length > 0 ? forecast : null, offers };
}

export function reviewOffer(
  { config }: RunSpec,
  tasks: RunTask[],
  reviewUSD: (agent: string) => number,
): Offer[] {
  const { review, agents } = config.planloom;
  const authors = tasks.map(({ agent }) => agent).filter((agent) => !runsScripts(agent));
  if (review || authors.length === 0) return [];
  const installed = BUILT_IN_AGENT_NAMES.filter(
    (name) => !runsScripts(name) && isInstalled(agents[name]?.command?.[0] ?? name),
  );
  // Another vendor's model is less likely to share the author's blind spots.
  const agent = installed.find((name) => !authors.includes(name)) ?? installed[0];
  if (!agent) return [];
  const detail = `A reviewer can send findings back to a task's agent before it lands. Adds about ${formatCost(tasks.length * reviewUSD(agent))}.`;
  return [
    { ...setting('review.agent', agent, `Have ${agent} review each task`, detail), id: 'review' },
  ];
}

export function sessionOffer({ config }: RunSpec, tasks: RunTask[]): Offer[] {
  const chained = tasks.filter(
    (task) => movesSessions(task.agent, config) && task.needs.length > 0 && isShort(task),
  );
  if (config.planloom.continueSessions || chained.length < LEAST_SHORT_TASKS) return [];
  const detail = `${chained.length} short tasks can carry on the session of the task before them, and spare a cold start.`;
  return [setting('continueSessions', true, 'Continue sessions', detail)];
}
