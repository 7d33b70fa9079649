import { fieldsOf } from '../base/json';
import { taskLabel } from '../base/words';
import type { Analysis, PlanContext } from '../plan/graph/graph';
import { explicitNeedsIn, settle, type Draft } from '../plan/infer/draft';
import { overlaps } from '../plan/paths';
import { lineOf } from './answer';

export interface EdgeChange {
  task: string;
  need: string;
  action: 'add' | 'remove';
  reason: string;
}

interface Setting {
  draft: Draft;
  analysis: Analysis;
  context: PlanContext;
  rejected: string[];
}

const LONGEST_REASON = 120;

/** Makes each sound change in `draft` and returns those. Says in `rejected` why not the others. */
export function applyChanges(items: unknown[], setting: Setting): EdgeChange[] {
  const { draft, rejected } = setting;
  const changes = items.flatMap((item, index) => {
    const change = changeOf(item);
    if (!change) rejected.push(`Change ${index + 1} lacks a task, a need, a reason or an action.`);
    return change ?? [];
  });
  const objectionTo = objections(setting);
  // Removals first, so that an edge can be turned round.
  const inOrder = changes.sort((a, b) => b.action.localeCompare(a.action));
  return inOrder.filter((change) => {
    const { task, need, action, reason } = change;
    const objection = objectionTo(change);
    if (objection) {
      const asked = action === 'add' ? 'Making' : 'No longer making';
      rejected.push(`${asked} ${taskLabel(task)} wait for ${taskLabel(need)}: ${objection}.`);
    } else if (action === 'add') draft.get(task)?.set(need, asComment(reason));
    else draft.get(task)?.delete(need);
    return !objection;
  });
}

function changeOf(item: unknown): EdgeChange | undefined {
  const fields = fieldsOf(item);
  const idOf = (value: unknown) => lineOf(value).replace(/^task /i, '');
  const [task, need, reason] = [idOf(fields.task), idOf(fields.need), lineOf(fields.reason)];
  const action = fields.action;
  if (!task || !need || !reason || (action !== 'add' && action !== 'remove')) return undefined;
  return { task, need, action, reason };
}

/** It goes between parentheses in the plan, where it must not read as a reference or as markup. */
const asComment = (reason: string) =>
  `reviewed: ${lineOf(reason.replace(/[()（）[\]<>*`|\\]/g, ' ').slice(0, LONGEST_REASON))}`;

function objections({ draft, analysis: { plan, graph }, context }: Setting) {
  const tasks = new Map(graph.tasks.map((task) => [task.id, task]));
  const [explicitNeeds, written] = [explicitNeedsIn(plan, context), settle(draft, plan, context)];
  const follows = (id: string, earlier: string) => {
    const reached = new Set([id]);
    for (const next of reached) {
      for (const need of [...explicitNeeds(next), ...(draft.get(next)?.keys() ?? [])])
        reached.add(need);
    }
    return reached.has(earlier);
  };
  return ({ task, need, action }: EdgeChange): string | undefined => {
    const [own, other] = [tasks.get(task), tasks.get(need)];
    if (!own || !other) return `there is no ${taskLabel(own ? need : task)}`;
    if (!draft.has(task)) return `the author declared what ${taskLabel(task)} needs`;
    if (action === 'add') {
      if (follows(need, task)) return 'that would make a cycle';
      return follows(task, need) ? 'it does so already' : undefined;
    }
    if (!written.get(task)?.has(need) || !draft.get(task)?.has(need))
      return 'its line does not name it';
    const shared = own.writes.find((path) => other.writes.some((its) => overlaps(path, its)));
    if (shared) return `both write ${shared}`;
    return explicitNeeds(task).includes(need)
      ? 'the config lists them under sequential'
      : undefined;
  };
}
