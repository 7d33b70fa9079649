import { isAgentName, mustReport } from '../../agents/inspect';
import { Refusal } from '../../base/refusal';
import { positionsIn, slice, type Span } from '../../base/text';
import type { Config } from '../../plan/config/config';
import type { Analysis } from '../../plan/graph/graph';
import { HUMAN } from '../../plan/graph/graph-task';
import type { Plan } from '../../plan/plan';
import { withoutTicks } from '../../plan/tick';
import { hashOf, slugsFor } from '../core/names';
import { usesContainers, type RunTask } from '../core/spec';
import { everyTaskEver, type RunState } from '../core/state';

interface TaskDefaults {
  config: Config;
  /** Empty when there is none, which only matters if some task wants it. */
  defaultAgent: string;
  estimateFor: (agent: string) => number;
  earlier?: RunState;
}

/** The graph's tasks, each with who runs it, where, and at what expected cost. */
export function runTasks({ plan, graph }: Analysis, defaults: TaskDefaults): RunTask[] {
  const { config, defaultAgent, estimateFor, earlier } = defaults;
  const given = earlier
    ? everyTaskEver(earlier).map(({ task }) => [task.id, task.slug] as const)
    : [];
  const slugs = slugsFor(
    graph.tasks.map(({ id }) => id),
    new Map(given),
  );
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
      textHash: hashOf(
        slice(essence, task.body)
          .replace(/\s+/g, ' ')
          .replace(/[-*_ ]+$/, ''),
      ),
      agent,
      role: named ? null : type,
      isolation: (!usesContainers(config) && workstream?.isolation) || 'worktree',
      estimateUSD: agent === HUMAN ? 0 : estimateFor(agent),
      mustReport: mustReport(agent, config),
    };
  });
}

/** The plan without ticks, dependencies and Execution Mode, so that editing those changes no task. */
function withoutBookkeeping({ text, tasks, executionModeSection }: Plan): string {
  const characters = withoutTicks(text).split('');
  const blank = ({ start, end }: Span) => characters.fill(' ', start, end);
  if (executionModeSection) blank(executionModeSection.span);
  for (const { span } of tasks.flatMap(({ annotations }) => annotations)) {
    const lineStart = text.lastIndexOf('\n', span.start) + 1;
    const alone = !/[\p{L}\p{N}]/u.test(text.slice(lineStart, span.start));
    blank({ start: alone ? lineStart : span.start, end: span.end });
  }
  return characters.join('');
}

/** The tasks that these ids and ranges name, with all that they need, in plan order. */
export function tasksNamedBy(names: string[], tasks: RunTask[]): string[] {
  const places = new Map(tasks.map(({ id }, at) => [id.toLowerCase(), at]));
  const chosen = new Set(
    names.flatMap((name) => {
      const range = rangeOf(name.trim().toLowerCase(), places);
      if (!range) throw new Refusal(`The plan has no task or range of tasks "${name}".`);
      return tasks.slice(Math.min(...range), Math.max(...range) + 1);
    }),
  );
  for (const { needs, done } of chosen) {
    for (const { id } of done ? [] : needs) {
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
