import { isAgentName, mustReport } from '../../agents/inspect';
import { uniqueBy } from '../../base/collections';
import { Refusal } from '../../base/refusal';
import { positionsIn, slice } from '../../base/text';
import type { Config } from '../../plan/config/config';
import type { Analysis, Edge, Graph } from '../../plan/graph/graph';
import { HUMAN } from '../../plan/graph/graph-task';
import { needsFirst } from '../../plan/graph/order';
import { matchTasks } from '../../plan/identity';
import type { Plan } from '../../plan/plan';
import { nextFreeId } from '../../plan/read/markdown/task-heading';
import { withoutBookkeeping } from '../../plan/tick';
import { briefOf, hasStarted } from '../core/commands';
import { hashOf, slugsFor } from '../core/names';
import { usesContainers, type RunTask } from '../core/spec';
import { everyTaskEver, type RunState } from '../core/state';
import { isLeftOut, rewrittenText, turnOf, type TaskState } from '../core/task';
import { hasEverLanded } from '../view/plan-edits';

interface TaskDefaults {
  config: Config;
  /** Empty if there is no default agent, which matters only if a task names no agent of its own. */
  defaultAgent: string;
  estimateFor: (agent: string) => number;
}

/** The graph's tasks, each with who runs it, where, and at what expected cost. */
export function runTasks({ plan, graph }: Analysis, defaults: TaskDefaults): RunTask[] {
  const { config, defaultAgent, estimateFor } = defaults;
  const slugs = slugsFor(graph.tasks.map(({ id }) => id));
  const workstreams = new Map(graph.workstreams.map((workstream) => [workstream.id, workstream]));
  const positionOf = positionsIn(plan.text);
  const essence = withoutBookkeeping(plan);
  return graph.tasks.map((task) => {
    const workstream = task.workstream === null ? undefined : workstreams.get(task.workstream);
    const type = task.manual ? HUMAN : (task.namedAgent ?? workstream?.subagentType ?? null);
    const named = type === HUMAN || (type !== null && isAgentName(type, config));
    const agent = named ? type : defaultAgent;
    return {
      ...task,
      slug: slugs.get(task.id) ?? task.id,
      line: positionOf(task.heading.start).line,
      textHash: hashOfText(slice(essence, task.body)),
      agent,
      role: named ? null : type,
      isolation: (!usesContainers(config) && workstream?.isolation) || 'worktree',
      estimateUSD: agent === HUMAN ? 0 : estimateFor(agent),
      mustReport: mustReport(agent, config),
    };
  });
}

const hashOfText = (text: string) => hashOf(text.replace(/\s+/g, ' ').replace(/[-*_ ]+$/, ''));

type RunGraph = Omit<Graph, 'tasks'> & { tasks: RunTask[] };

/**
 * Gives the tasks of an edited plan the ids that they have in the `earlier` run. A task that the run
 * has begun keeps its id wherever the plan now puts it, and no other task may take that id.
 */
export function withRunIds(graph: RunGraph, plan: Plan, earlier: RunState | undefined): RunGraph {
  if (!earlier) return graph;
  const idSpans = new Map(plan.tasks.map(({ id, idSpan }) => [id, idSpan]));
  const before = [...earlier.tasks.values()];
  // What the run has recorded under an id must not pass to another task.
  const referredTo = new Set(
    before.flatMap(({ learnedNeeds, awaited, landsWith, drafted }) => [
      ...learnedNeeds,
      ...awaited,
      ...drafted.keys(),
      landsWith,
    ]),
  );
  const isBegun = (old: TaskState) =>
    hasStarted(old) ||
    isLeftOut(old) ||
    turnOf(old)?.messages.length ||
    referredTo.has(old.task.id) ||
    earlier.only?.has(old.task.id);
  const begun = new Set(before.filter(isBegun).map(({ task }) => task.id));
  const matches = matchTasks(
    before.map(({ task }) => ({ ...task, ...task.onRestart })),
    graph.tasks,
    // An id that is only a position says nothing about which task it is.
    ({ id, planId = id }) => {
      const span = idSpans.get(planId);
      return span && span.start === span.end ? '' : planId;
    },
  );
  const taken = new Set([...begun, ...graph.tasks.map(({ id }) => id)]);
  const ids = new Map<string, string>();
  for (const task of graph.tasks) {
    let id = matches.get(task)?.id;
    if (!id || !begun.has(id)) id = begun.has(task.id) ? nextFreeId(task.id, taken) : task.id;
    taken.add(id);
    ids.set(task.id, id);
  }

  const runId = (id: string) => ids.get(id) ?? id;
  const slugs = slugsFor(
    [...ids.values()],
    new Map(everyTaskEver(earlier).map(({ task }) => [task.id, task.slug])),
  );
  const essence = withoutBookkeeping(plan);
  /** A task that was only renumbered must keep its hash, so its text is hashed with its id in the run. */
  const hashWith = (id: string, { id: planId, body, textHash }: RunTask) => {
    const span = idSpans.get(planId);
    if (id === planId || !span || slice(essence, span) !== planId) return textHash;
    return hashOfText(
      essence.slice(body.start, span.start) + id + essence.slice(span.end, body.end),
    );
  };
  const needsOf = needsPastBegun(graph.tasks, (id) => begun.has(runId(id)));
  const tasks = graph.tasks.map((task): RunTask => {
    const id = runId(task.id);
    const [old, written] = [earlier.tasks.get(id), hashWith(id, task)];
    // An amendment has already dealt with this text, so it is no reason to start the task again.
    const wasAmended = old && rewrittenText(old) === written;
    const textHash = wasAmended ? old.task.textHash : written;
    const isOwnTick = old && hasEverLanded(old) && old.task.textHash === textHash;
    return {
      ...task,
      ...{ id, textHash, slug: slugs.get(id) ?? id },
      ...(wasAmended && { onRestart: { ...briefOf(task), textHash: written } }),
      ...(id !== task.id && { planId: task.id }),
      done: isOwnTick ? old.task.done : task.done,
      needs: needsOf(task).map((need) => ({ ...need, id: runId(need.id) })),
      ...(task.draftedNeeds && { draftedNeeds: task.draftedNeeds.map(runId) }),
      ...(task.landsWith && { landsWith: { ...task.landsWith, id: runId(task.landsWith.id) } }),
    };
  });
  return {
    ...graph,
    tasks,
    tiers: graph.tiers.map((tier) => tier.map(runId)),
    workstreams: graph.workstreams.map((each) => ({ ...each, tasks: each.tasks.map(runId) })),
  };
}

/** A task that has begun cannot wait for a new dependency, so the tasks that depend on it wait instead. */
function needsPastBegun(tasks: RunTask[], hasBegun: (id: string) => boolean) {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const passedOn = new Map<string, Edge[]>();
  const withInherited = ({ needs }: RunTask) =>
    uniqueBy([...needs, ...needs.flatMap(({ id }) => passedOn.get(id) ?? [])], ({ id }) => id);
  const isOpen = ({ id }: Edge) => !hasBegun(id) && !byId.get(id)?.done;
  const ordered = needsFirst(tasks, ({ needs }) => needs.flatMap(({ id }) => byId.get(id) ?? []));
  for (const task of ordered) {
    if (hasBegun(task.id)) passedOn.set(task.id, withInherited(task).filter(isOpen));
  }
  return (task: RunTask) => (hasBegun(task.id) ? task.needs : withInherited(task));
}

/** The tasks that these ids and ranges name, with all that they need or land with, in plan order. */
export function tasksNamedBy(names: string[], tasks: RunTask[]): string[] {
  const places = new Map(tasks.map(({ id }, at) => [id.toLowerCase(), at]));
  const chosen = new Set(
    names.flatMap((name) => {
      const range = rangeOf(name.trim().toLowerCase(), places);
      if (!range) throw new Refusal(`The plan has no task or range of tasks "${name}".`);
      return tasks.slice(Math.min(...range), Math.max(...range) + 1);
    }),
  );
  for (const { needs, landsWith, done } of chosen) {
    for (const { id } of done ? [] : [...needs, ...(landsWith ? [landsWith] : [])]) {
      const need = tasks[places.get(id.toLowerCase()) ?? -1];
      if (need) chosen.add(need);
    }
  }
  const ids = tasks.flatMap((task) => (chosen.has(task) && !task.done ? task.id : []));
  if (ids.length === 0)
    throw new Refusal('Those tasks are ticked as done, so there is nothing to run.');
  return ids;
}

/** An id may hold a dash itself, so each dash is tried as the one between two ids. */
function rangeOf(name: string, places: Map<string, number>): number[] | undefined {
  const splits = [...name.matchAll(/\.\.|[-–]/g)].map(({ 0: dash, index }) => [
    name.slice(0, index),
    name.slice(index + dash.length),
  ]);
  return [[name], ...splits]
    .map((ids) => ids.map((id) => places.get(id.trim()) ?? -1))
    .find((range) => !range.includes(-1));
}
