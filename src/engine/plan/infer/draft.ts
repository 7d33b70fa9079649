import { declaredLinks } from '../graph/declared';
import { isAnnotated, needsIn, nodeOf, type PlanContext, type TaskNode } from '../graph/graph';
import { createsLinks } from '../graph/implicit-edges';
import { Ancestry, componentsOf, needsFirst } from '../graph/order';
import type { Plan } from '../plan';
import { inferNeeds } from './infer';

/**
 * Inferred dependencies: maps each unannotated task's id to the ids that it depends on, each with a
 * reason.
 */
export type Draft = Map<string, Map<string, string>>;

export function inferDraft(plan: Plan, context: PlanContext): Draft {
  const draft: Draft = new Map();
  for (const [{ task }, needs] of inferNeeds(plan, context)) {
    if (isAnnotated(task)) continue;
    const found = [...needs.values()];
    draft.set(task.id, new Map(found.map(({ need, reason }) => [need.task.id, reason])));
  }
  return draft;
}

/**
 * Returns a lookup of each task's `declared` and `creates` dependencies, which apply whatever
 * `depends_on` lines are added.
 */
export function explicitNeedsIn(plan: Plan, context: PlanContext): (id: string) => string[] {
  const nodes = plan.tasks.map((task, index) => nodeOf(task, index, context));
  const idOf = ({ task }: TaskNode) => task.id;
  const links = [declaredLinks(plan, nodes, context), createsLinks(nodes, false, context.files)]
    .flatMap((found) => found.links)
    .map(({ from, need }) => ({ from: idOf(from), need: idOf(need) }));
  // The author's own cycles are errors already, and must not stop the rest from being ordered.
  const components = componentsOf(nodes.map(idOf), needsIn(links));
  return needsIn(links.filter(({ from, need }) => components.get(from) !== components.get(need)));
}

/** The draft without the edges that would close a cycle, or that the other edges imply. */
export function reduceDraft(draft: Draft, plan: Plan, context: PlanContext): Draft {
  const ids = plan.tasks.map(({ id }) => id);
  const explicitNeeds = explicitNeedsIn(plan, context);
  const drafted = (id: string) => [...(draft.get(id)?.keys() ?? [])];

  // Inferred edges point to earlier tasks, so only an explicit edge to a later task can close a
  // cycle.
  const components = componentsOf(ids, (id) => [...explicitNeeds(id), ...drafted(id)]);
  const explicitPlace = placesIn(needsFirst(ids, explicitNeeds));
  const safe = (id: string) =>
    drafted(id).filter(
      (need) =>
        components.get(need) !== components.get(id) || explicitPlace(need) < explicitPlace(id),
    );

  const order = needsFirst(ids, (id) => [...explicitNeeds(id), ...safe(id)]);
  const place = placesIn(order);
  const done = new Set(plan.tasks.filter((task) => task.done).map(({ id }) => id));
  // A done task blocks nothing, so two pending tasks are never ordered through it.
  const [all, pending] = [new Ancestry(order), new Ancestry(order.filter((id) => !done.has(id)))];
  const settled: Draft = new Map([...draft.keys()].map((id) => [id, new Map<string, string>()]));
  for (const id of order) {
    const needs = draft.has(id) ? safe(id) : explicitNeeds(id);
    for (const need of needs.sort((a, b) => place(b) - place(a))) {
      if ((done.has(id) || done.has(need) ? all : pending).follows(id, need)) continue;
      settled.get(id)?.set(need, draft.get(id)?.get(need) ?? '');
      all.add(id, need);
      pending.add(id, need);
    }
  }
  return settled;
}

function placesIn(order: string[]) {
  const places = new Map(order.map((id, index) => [id, index]));
  return (id: string) => places.get(id) ?? 0;
}
