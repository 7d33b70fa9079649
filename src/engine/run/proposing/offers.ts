import { movesSessions, runsScripts } from '../../agents/inspect';
import { Refusal } from '../../base/refusal';
import { formatCost, formatDuration } from '../../base/words';
import { analyzePlan } from '../../plan/analyze';
import type { Config } from '../../plan/config/config.generated';
import { withSetting } from '../../plan/config/edit';
import { BUILT_IN_AGENT_NAMES } from '../../plan/config/parse-config';
import { draftsIn } from '../../plan/drafts/drafts';
import type { Analysis, PlanContext } from '../../plan/graph/graph';
import { HUMAN } from '../../plan/graph/graph-task';
import { annotatePlan, type Annotated } from '../../plan/infer/annotate';
import { parsePlan } from '../../plan/parse';
import { isInstalled } from '../../platform/exec';
import { reviewsTasks, type RunSpec, type RunTask } from '../core/spec';
import { isShort } from '../core/starts';
import type { TaskState } from '../core/task';
import type { Offer } from '../view/proposal';
import { oneAtATimeMs, usualMs, wallMs, type Conditions } from './estimates';

/** With no history, checks are assumed to take these shares of a task's time. */
const [VERIFY_SHARE, REVIEW_SHARE] = [0.25, 0.5];

/** A change that saves less than this share of the time is not offered. */
const LEAST_GAIN = 0.05;
const LEAST_SHORT_TASKS = 4;

/** Larger plans get no forecast, because computing one takes quadratic time. */
const MOST_TASKS = 500;

/**
 * How often a task needs a repair because of when it started, as on the histories that the benchmark
 * replays. A repair is taken to cost half a task.
 */
const REPAIR_CHANCE = { onDrafts: 0.2, otherwise: 0.05 };

const setting = (
  id: string,
  value: string | number | boolean,
  title: string,
  detail: string,
): Offer => ({
  ...{ id, title, detail },
  settings: [{ path: ['planloom', ...id.split('.')], value }],
});

/** How long the tasks should take. With no history, each counts as 1, so only ratios mean anything. */
function timesOf(config: Config, slots: number, tasks: RunTask[], history: TaskState[]) {
  const { verify, review, verifySlots = 1, startEarly = false } = config.planloom;
  const taskMs = usualMs(history, 'agent') ?? 1;
  const hasReviewer = review !== undefined && review.agent !== HUMAN;
  const reviewMs = hasReviewer ? (usualMs(history, 'review') ?? taskMs * REVIEW_SHARE) : 0;
  const conditions: Conditions = {
    ...{ slots, verifySlots, startEarly },
    verifyMs: verify ? (usualMs(history, 'verify') ?? taskMs * VERIFY_SHARE) : 0,
    reviewMs: reviewsTasks(config) ? reviewMs : 0,
  };
  const finalMs = review?.final ? reviewMs : 0;
  return {
    wallMs: wallMs(tasks, conditions) + finalMs,
    oneAtATimeMs: oneAtATimeMs(tasks, conditions) + finalMs,
  };
}

type Times = ReturnType<typeof timesOf>;

const speedUpOf = ({ wallMs, oneAtATimeMs }: Times) => (wallMs > 0 ? oneAtATimeMs / wallMs : 1);

/** An offer uses the same measure as the proposal's own forecast, which is shown beside it. */
const describeRatio = (times: Times) => `${speedUpOf(times).toFixed(1)}×`;

const canForecast = ({ length }: RunTask[]) => length > 0 && length <= MOST_TASKS;

/** How much faster than one task at a time the run should be and, given history, how long it takes. */
export function forecastOf(spec: RunSpec, tasks: RunTask[], history: TaskState[]) {
  if (!canForecast(tasks)) return { forecast: null, speedUp: null };
  const times = timesOf(spec.config, spec.concurrency, tasks, history);
  return {
    forecast: history.length > 0 ? { ...times, tasks: history.length } : null,
    speedUp: speedUpOf(times),
  };
}

type Settings = Partial<
  Pick<Config['planloom'], 'repair' | 'drafts' | 'startEarly' | 'verifySlots'>
>;

const CHANGES: Record<keyof Settings, string> = {
  repair:
    "`repair`: a failed check or a conflict goes back to the task's agent, and does not halt the run.",
  drafts: '`drafts`: a task starts on the code that the plan shows for its dependencies.',
  startEarly:
    "`startEarly`: a task starts on its dependencies' work while that is still being checked.",
  verifySlots:
    '`verifySlots`: several tasks are verified at once, so your tests must take their ports from PLANLOOM_SLOT.',
};

/** The `shell` agent would only run the same commands again. */
const canRepair = (tasks: RunTask[]) => tasks.some(({ agent }) => !runsScripts(agent));

interface Proposed {
  analysis: Analysis;
  context: PlanContext;
  history: TaskState[];
  /** The tasks that agents would carry out, for this or another version of the plan and the config. */
  tasksOf(analysis: Analysis, context: PlanContext): RunTask[];
}

/** One offer with all that makes the run faster: inferred dependencies, and the settings that help. */
export function speedOffer(proposed: Proposed, tasks: RunTask[]): Offer[] {
  if (!canForecast(tasks)) return [];
  const { history } = proposed;
  const { config } = proposed.context;
  const optimistic = config.planloom.verify && canRepair(tasks) && { repair: true, drafts: true };
  const configWith = (settings: Settings) => ({
    ...config,
    planloom: { ...config.planloom, ...settings },
  });
  const context = { ...proposed.context, config: configWith({ ...optimistic, startEarly: true }) };
  const annotated = annotationOf(proposed.analysis, context);
  const analysis = annotated ? analyzePlan(parsePlan(annotated.text), context) : proposed.analysis;
  const { concurrency } = analysis.graph;
  const drafted = proposed.tasksOf(analysis, context);
  const undrafted = drafted.map((task) => ({ ...task, draftedNeeds: undefined }));
  const tasksWith = (settings: Settings) =>
    configWith(settings).planloom.drafts ? drafted : undrafted;
  const timesWith = (settings: Settings) =>
    timesOf(configWith(settings), concurrency, tasksWith(settings), history);
  const wallWith = (settings: Settings) => timesWith(settings).wallMs;

  // Start with everything on, and take out each setting that then makes little difference.
  let settings: Settings = {
    ...optimistic,
    startEarly: true,
    verifySlots: Math.max(2, concurrency),
  };
  for (const key of ['verifySlots', 'startEarly', 'drafts'] as const) {
    const without = omit(settings, key);
    if (wallWith(settings) >= wallWith(without) * (1 - LEAST_GAIN)) settings = without;
  }
  // Both drafts and the shorter list of inferred dependencies rely on repair.
  if (config.planloom.repair || !(settings.drafts || annotated))
    settings = omit(settings, 'repair');

  const before = timesOf(config, proposed.analysis.graph.concurrency, tasks, history);
  const after = timesWith(settings);
  if (after.wallMs >= before.wallMs * (1 - LEAST_GAIN)) return [];
  const now = describeRatio(before);
  const time =
    history.length > 0
      ? `take about ${formatDuration(after.wallMs)} instead of ${formatDuration(before.wallMs)}`
      : `be about ${describeRatio(after)} as fast as one task at a time${now === '1.0×' ? '' : `, up from ${now}`}`;
  const { repair, startEarly } = configWith(settings).planloom;
  // More verify slots alone start no task any sooner, so they cause no repair.
  const startsSooner = Boolean(annotated ?? settings.drafts ?? settings.startEarly);
  const extraUSD = startsSooner && (repair || startEarly) ? repairsUSD(tasksWith(settings)) : 0;
  const cost =
    extraUSD > 0
      ? `Repairs are likely to add about ${formatCost(extraUSD)}.`
      : 'It should cost no more.';
  const entries = Object.entries(settings) as [keyof Settings, number | boolean][];
  return [
    {
      id: 'speed',
      title: annotated ? 'Add inferred depends_on and speed up' : 'Speed up this run',
      detail: `With these changes, the run should ${time}. ${cost}`,
      changes: [
        ...(annotated
          ? ['The plan gets `depends_on` lines, so that independent tasks run side by side.']
          : []),
        ...entries.map(([key]) => `The config gets ${CHANGES[key]}`),
      ],
      settings: entries.map(([key, value]) => ({ path: ['planloom', key], value })),
      edits: annotated?.edits,
    },
  ];
}

const omit = (settings: Settings, key: keyof Settings): Settings =>
  Object.fromEntries(Object.entries(settings).filter(([name]) => name !== key));

const repairsUSD = (tasks: RunTask[]) =>
  tasks.reduce(
    (sum, { estimateUSD, draftedNeeds }) =>
      sum + (estimateUSD / 2) * (draftedNeeds ? REPAIR_CHANCE.onDrafts : REPAIR_CHANCE.otherwise),
    0,
  );

/** The plan with inferred `depends_on` lines, if it runs sequentially only because it has none. */
function annotationOf({ plan, graph }: Analysis, context: PlanContext): Annotated | undefined {
  if (graph.mode !== 'sequential' || context.config.concurrency.maxParallelSubagents === 1) return;
  try {
    const annotated = annotatePlan(plan.text, context);
    // A chain gains nothing from the lines, unless its tasks can start on drafts.
    const isWider = annotated.tiersAfter.length < annotated.tiersBefore.length;
    const hasDrafts = () =>
      draftsIn(analyzePlan(parsePlan(annotated.text), context), context).size > 0;
    return isWider || hasDrafts() ? annotated : undefined;
  } catch (error) {
    // A plan that cannot be annotated can still run in its written order.
    if (error instanceof Refusal) return;
    throw error;
  }
}

export function repairOffer({ config }: RunSpec, tasks: RunTask[]): Offer[] {
  if (config.planloom.repair || !canRepair(tasks)) return [];
  const detail =
    "A failed check or a conflict halts this run. With repair, it goes back to the task's agent, and the other tasks continue.";
  return [setting('repair', true, 'Repair failures', detail)];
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
  const detail = `${chained.length} short tasks can continue the session of the task before them, which saves the agent from starting afresh.`;
  return [setting('continueSessions', true, 'Continue sessions', detail)];
}

/** The text of a config with an offer's settings. */
export const withOffer = (config: string, { settings }: Offer) =>
  settings.reduce((text, { path, value }) => withSetting(text, path, value), config);
