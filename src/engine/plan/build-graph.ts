import { groupBy, uniqueBy } from '../base/collections';
import type { Diagnostic } from '../base/diagnostic';
import type { Config } from './config/config';
import { breakCycles } from './graph/cycles';
import { declaredLinks } from './graph/declared';
import { barriers, fileOverlaps, pathProblems } from './graph/file-checks';
import {
  isAnnotated,
  isPending,
  nodeOf,
  type Graph,
  type Link,
  type Mode,
  type PlanContext,
  type TaskNode,
  type Vertex,
} from './graph/graph';
import { fieldProblems, graphTaskOf, listsFiles } from './graph/graph-task';
import {
  chain,
  chooseOrder,
  createsLinks,
  implicitLinks,
  type Overlap,
} from './graph/implicit-edges';
import { effectiveConcurrency, tiersOf } from './graph/shape';
import { declaredPartners, defaultPartners } from './lands-with';
import type { Plan, Task } from './plan';
import type { ExecutionMode } from './team/block';
import { blockerLinks, formTeam, planTask, workstreamLinks, type Team } from './team/team';

/**
 * Builds a plan's graph. `block` may differ from the plan's own Execution Mode, to try out another.
 */
export function buildGraph(
  plan: Plan,
  block: ExecutionMode | undefined,
  context: PlanContext,
): { graph: Graph; diagnostics: Diagnostic[] } {
  const annotated = declaresOrder(plan.tasks, context.config);
  const { mode, modeReason } = chooseMode(block?.mode, annotated, context.config);
  const tasks = mode === 'solo' && plan.tasks.length === 0 ? [planTask(plan)] : plan.tasks;
  const written = uniqueBy(tasks, ({ id }) => id).map((task, i) => nodeOf(task, i, context));
  if (mode === 'graph' && isOnlyProse(tasks, context.config)) {
    for (const node of written) node.keepsPlace = !isAnnotated(node.task);
  }
  const team = block?.mode === 'team' ? formTeam(plan, block, written, context) : undefined;
  const nodes = [...written, ...(team?.standIns ?? [])];

  const declared = declaredLinks(plan, written, context);
  const partners = declaredPartners(plan, written);
  const creates = createsLinks(written, !annotated && isSerial(mode), context.files);
  const { links, overlaps, cycles } = connect(
    nodes,
    [...declared.links, ...creates.links, ...partners.links],
    mode,
    team,
  );

  const linksFrom = groupBy(links, ({ from }) => from);
  const setting = {
    text: plan.text,
    root: context.files?.root,
    othersListFiles: tasks.some(listsFiles),
  };
  const landsWith = new Map([...defaultPartners(plan, written, links), ...partners.landsWith]);
  const graphTasks = nodes.map((node) =>
    graphTaskOf(node, linksFrom.get(node) ?? [], setting, {
      workstream: team?.streamOf.get(node)?.workstream.id ?? null,
      landsWith: landsWith.get(node),
    }),
  );
  const tiers = tiersOf(graphTasks);
  const tierOf = new Map(tiers.flatMap((ids, tier) => ids.map((id) => [id, tier])));
  const inRunOrder = (a: string, b: string) => (tierOf.get(a) ?? 0) - (tierOf.get(b) ?? 0);
  const prStrategy = block?.prStrategy ?? null;
  const graph: Graph = {
    mode,
    modeReason,
    concurrency: effectiveConcurrency({
      maxParallelSubagents: context.config.concurrency.maxParallelSubagents,
      providerRateLimitConcurrency: context.config.planloom.providerRateLimitConcurrency,
      taskCount: nodes.filter(isPending).length,
      mode,
    }),
    tasks: graphTasks,
    tiers,
    workstreams: (team?.streams ?? []).map(({ workstream }) => ({
      ...workstream,
      tasks: workstream.tasks.toSorted(inRunOrder),
    })),
    // Without workstreams there is only one branch to open a pull request from.
    prStrategy: prStrategy && !team ? 'bundled' : prStrategy,
  };
  const diagnostics = [
    declared.diagnostics,
    partners.diagnostics,
    written.flatMap(({ task }) => fieldProblems(task, context.config)),
    creates.diagnostics,
    cycles,
    team?.diagnostics ?? [],
    fileOverlaps(plan, unexplained(overlaps, creates.diagnostics, team), links),
    mode === 'graph' ? barriers(nodes) : [],
    pathProblems(plan, written, context.files),
  ].flat();
  return { graph, diagnostics };
}

const isSerial = (mode: Mode) => mode === 'sequential' || mode === 'solo';

/**
 * Picks one order that satisfies the explicit links, then adds the implicit links in that order.
 */
function connect(nodes: TaskNode[], stated: Link[], mode: Mode, team: Team | undefined) {
  const blockers = blockerLinks(team?.streams ?? []);
  const vertices: Vertex[] = [...nodes, ...blockers.gates];
  const explicit = breakCycles<Vertex>(vertices, [...stated, ...blockers.links]);
  const kept = new Set(explicit.links);
  const given = stated.filter((link) => kept.has(link));

  let order = nodes;
  if (team || given.some(({ from, need }) => need.index > from.index)) {
    const preferred = [
      ...(isSerial(mode) ? [] : implicitLinks(nodes, [], mode === 'graph').links),
      ...(team?.streams.flatMap(({ members }) => chain(members, '').links) ?? []),
    ];
    const settled = chooseOrder(vertices, explicit.links, preferred);
    order = settled.filter((vertex): vertex is TaskNode => 'task' in vertex);
  }

  const oneAtATime = isSerial(mode) ? chain(order, 'the plan runs one task at a time').links : [];
  const streams = team ? workstreamLinks(team, order) : [];
  // Solo and team modes declare an order. In a sequential plan, the order is only a fallback.
  const ordered = [...given, ...streams, ...(mode === 'solo' ? oneAtATime : [])];
  const { links, overlaps } = implicitLinks(order, ordered, mode === 'graph');
  return {
    links: [...ordered, ...links, ...(mode === 'sequential' ? oneAtATime : [])],
    overlaps,
    cycles: explicit.diagnostics,
  };
}

/** The overlaps that no more specific diagnostic reports. */
function unexplained(overlaps: Overlap[], modifiedEarly: Diagnostic[], team: Team | undefined) {
  const warned = new Set(modifiedEarly.map(({ span }) => span));
  const isUnscoped = (node: TaskNode) => !team || team.streamOf.get(node)?.paths.length === 0;
  return overlaps.flatMap(({ node, file, earlier }) => {
    const left = earlier.filter(
      (write) =>
        !(file.action === 'create' && warned.has(write.file.span)) &&
        // Tasks that inherit one Files list from their group are meant to run one after another.
        write.file.span.start !== file.span.start &&
        // If both scopes are known, this is reported as `scope-overlap` or `out-of-scope` instead.
        (isUnscoped(node) || isUnscoped(write.node)),
    );
    return left.length > 0 ? { node, file, earlier: left } : [];
  });
}

/** Chooses the plan's mode. Nothing runs in parallel unless the plan or the config asks for it. */
export function chooseMode(
  declared: 'solo' | 'team' | undefined,
  annotated: boolean,
  { concurrency }: Config,
): Pick<Graph, 'mode' | 'modeReason'> {
  if (declared === 'solo') {
    return { mode: 'solo', modeReason: 'Execution Mode says solo, so one task runs at a time.' };
  }
  if (declared === 'team') {
    const modeReason = 'Execution Mode says team, so workstreams run side by side.';
    return { mode: 'team', modeReason };
  }
  if (concurrency.maxParallelSubagents === 1) {
    const modeReason = 'maxParallelSubagents is 1, so one task runs at a time.';
    return { mode: 'sequential', modeReason };
  }
  if (!annotated && !concurrency.assumeIndependentWithoutDependsOn) {
    const modeReason = 'No task has depends_on, so the tasks run one at a time, in written order.';
    return { mode: 'sequential', modeReason };
  }
  const cause = annotated
    ? 'The plan declares its dependencies'
    : 'assumeIndependentWithoutDependsOn is on';
  return { mode: 'graph', modeReason: `${cause}, so a task starts once its needs have landed.` };
}

/**
 * Whether the only annotations are lines of prose such as "Depends on". In that case a task without
 * one is not assumed to be independent, and keeps its place in the written order.
 */
export const isOnlyProse = (tasks: Task[], { concurrency }: Config) =>
  !concurrency.assumeIndependentWithoutDependsOn &&
  tasks.every(
    ({ annotations, formatNeeds }) => !formatNeeds && !annotations.some(({ strict }) => strict),
  );

/**
 * Whether the plan declares its dependencies. Prose such as "Depends on" counts only if at least
 * half of the tasks after the first have it.
 */
export function declaresOrder(tasks: Task[], config: Config): boolean {
  if (!isOnlyProse(tasks, config)) return tasks.some(isAnnotated);
  const later = tasks.slice(1);
  return tasks.some(isAnnotated) && later.filter(isAnnotated).length * 2 >= later.length;
}
