import { groupBy } from '../../base/collections';
import { buildGraph } from '../build-graph';
import { needsIn, type GraphTask, type PlanContext } from '../graph/graph';
import { ancestryOf, componentsOf, needsFirst } from '../graph/order';
import { WAVE_LIMIT } from '../graph/shape';
import { inferDraft, type Draft } from '../infer/draft';
import { provenNeeds } from '../infer/infer';
import type { Plan } from '../plan';

/** Groups of tasks that share no file and no dependency, each in the order in which it runs. */
export type Wave = GraphTask[][];

/** The tasks that are left, as waves of a team. Empty when no two groups could run side by side. */
export function disjointGroups(
  plan: Plan,
  context: PlanContext,
  draft = inferDraft(plan, context),
): Wave[] {
  const { tasks, needsOf } = realDependencies(plan, context, draft);
  const order = needsFirst(tasks, needsOf);
  const waves: Wave[] = [];
  for (const stage of stagesOf(order, needsOf)) {
    const groups = connectedGroups(stage, needsOf);
    const [serial, ...beside] = waves.at(-1) ?? [];
    if (serial && beside.length === 0 && groups.length === 1) serial.push(...stage);
    else waves.push(pack(groups));
  }
  return waves.some((wave) => wave.length > 1) ? waves : [];
}

/**
 * Returns a pair of tasks that are ordered only for lack of evidence, if only such pairs prevent a
 * team.
 */
export function guessedOrder(plan: Plan, context: PlanContext) {
  const draft = inferDraft(plan, context);
  const done = new Set(plan.tasks.filter((task) => task.done).map(({ id }) => id));
  const guesses = [...draft].flatMap(([task, needs]) =>
    [...needs].flatMap(([need, reason]) => (reason.startsWith('order kept') ? { task, need } : [])),
  );
  for (const { task, need } of guesses) draft.get(task)?.delete(need);
  const guess = guesses.find(({ task, need }) => !done.has(task) && !done.has(need));
  return guess && disjointGroups(plan, context, draft).length > 0 ? guess : undefined;
}

type NeedsOf = (task: GraphTask) => GraphTask[];

/**
 * Returns the pending tasks and their real dependencies, ignoring the order that the plan's mode
 * imposes.
 */
function realDependencies(plan: Plan, context: PlanContext, draft: Draft) {
  const concurrency = {
    ...context.config.concurrency,
    maxParallelSubagents: WAVE_LIMIT,
    assumeIndependentWithoutDependsOn: true,
  };
  const config = { ...context.config, concurrency };
  const { graph } = buildGraph(plan, undefined, { ...context, config });
  const tasks = graph.tasks.filter(({ done }) => !done);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const link = (id: string, needId: string) => {
    const [from, need] = [byId.get(id), byId.get(needId)];
    return from && need ? { from, need } : [];
  };
  const known = tasks.flatMap(({ id, needs }) => needs.flatMap((need) => link(id, need.id)));
  // Tasks that share no file still depend on each other if one uses what the other creates.
  const inferred = [
    ...[...draft].flatMap(([id, needs]) => [...needs.keys()].flatMap((need) => link(id, need))),
    ...provenNeeds(plan, context).flatMap(({ subject, need }) =>
      link(subject.task.id, need.task.id),
    ),
  ];
  const components = componentsOf(tasks, needsIn([...known, ...inferred]));
  const acyclic = inferred.filter(
    ({ from, need }) => components.get(from) !== components.get(need),
  );
  return { tasks, needsOf: needsIn([...known, ...acyclic]) };
}

/** Splits the order into stages wherever every later task waits for every earlier one. */
function stagesOf(order: GraphTask[], needsOf: NeedsOf): GraphTask[][] {
  const ancestry = ancestryOf(order, needsOf);
  const stages: GraphTask[][] = [];
  let [end, awaitedByAll] = [order.length, order.length];
  for (const [start, task] of [...order.entries()].reverse()) {
    awaitedByAll = Math.min(awaitedByAll, ancestry.prefixBefore(task));
    if (awaitedByAll < start) continue;
    stages.push(order.slice(start, end));
    end = start;
  }
  return stages.reverse();
}

function connectedGroups(stage: GraphTask[], needsOf: NeedsOf): GraphTask[][] {
  const inside = new Set(stage);
  const bothWays = stage.flatMap((from) =>
    needsOf(from)
      .filter((need) => inside.has(need))
      .flatMap((need) => [
        { from, need },
        { from: need, need: from },
      ]),
  );
  const components = componentsOf(stage, needsIn(bothWays));
  return [...groupBy(stage, (task) => components.get(task)).values()];
}

/** Packs the groups into as many workstreams as a wave holds, as evenly as it can. */
function pack(groups: GraphTask[][]): Wave {
  if (groups.length <= WAVE_LIMIT) return groups;
  const wave: Wave = Array.from({ length: WAVE_LIMIT }, () => []);
  for (const group of groups.toSorted((a, b) => b.length - a.length)) {
    wave.reduce((least, other) => (other.length < least.length ? other : least)).push(...group);
  }
  const written = (task?: GraphTask) => task?.heading.start ?? 0;
  return wave
    .map((tasks) => tasks.sort((a, b) => written(a) - written(b)))
    .sort((a, b) => written(a[0]) - written(b[0]));
}
