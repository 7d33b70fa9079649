// A draft is a task's code as the plan's code blocks give it. A dependent task can start on that
// before the task itself has finished. This file decides which tasks may use which drafts.
import { sequencesFor } from '../graph/declared';
import type { Analysis, Edge, GraphTask, PlanContext } from '../graph/graph';
import { subjectsOf, type Subject } from '../infer/evidence';
import { repairsMisses } from '../infer/infer';
import { changesPackages } from '../infer/signals/installs';
import { judgesOtherWork } from '../infer/signals/position';
import { overlaps } from '../paths';
import { leavesOf, resolveReference } from '../read/references/targets';
import type { DraftEdit } from './apply';
import { draftOf } from './extract';

export interface Drafting {
  /** The task's own code as the plan spells it out. Set only if another task may start on it. */
  draft?: DraftEdit[];
  /** The direct and transitive dependencies whose drafts this task may start on. */
  draftedNeeds?: string[];
}

/** Only about this many of a task's nearest dependencies may be drafts. It waits for the rest. */
const MOST_NEEDS = 20;

/**
 * Returns each task's draft, and the drafts that it may start on, by task id. Only graph mode has
 * any.
 */
export function draftsIn({ plan, graph }: Analysis, context: PlanContext): Map<string, Drafting> {
  const result = new Map<string, Drafting>();
  const { config } = context;
  if (graph.mode !== 'graph' || !config.planloom.drafts || !repairsMisses(config)) return result;
  const pending = new Map(graph.tasks.filter(({ done }) => !done).map((task) => [task.id, task]));
  const all = subjectsOf(plan, context);
  const subjects = new Map(all.map((subject) => [subject.task.id, subject]));
  const drafts = new Map<string, DraftEdit[]>();
  const written = new Map<string, string>();
  const read = (path: string) => written.get(path) ?? context.files?.read?.(path)?.text ?? null;
  for (const [id, subject] of subjects) {
    const task = pending.get(id);
    // A draft cannot stand in for an installed package, or for a person's decision.
    if (!task || task.manual || changesPackages(subject)) continue;
    const draft = draftOf(subject, plan, read);
    if (!draft) continue;
    drafts.set(id, draft.edits);
    for (const [path, text] of draft.files) written.set(path, text);
  }
  const sequences = sequencesFor(context).map((ids) =>
    ids.flatMap((id) => resolveReference(plan, { id, name: undefined })).flatMap(leavesOf),
  );
  for (const [id, subject] of subjects) {
    const task = pending.get(id);
    if (!task || task.manual || task.isCheck || judgesOtherWork(subject, all.length)) continue;
    const draftedNeeds = nearestNeeds(task, pending).filter(
      (need) =>
        drafts.has(need) &&
        !shareFiles(subject, subjects.get(need)) &&
        !sequences.some((ids) => ids.includes(id) && ids.includes(need)),
    );
    // The draft of an indirect dependency helps only if `startEarly` lets the task start on the
    // finished, unlanded work of the dependency in between.
    const helps = ({ id: need }: Edge) =>
      draftedNeeds.includes(need) || (config.planloom.startEarly && result.get(need)?.draftedNeeds);
    if (draftedNeeds.length === 0 || !task.needs.some(helps)) continue;
    result.set(id, { ...result.get(id), draftedNeeds });
    for (const need of draftedNeeds)
      result.set(need, { ...result.get(need), draft: drafts.get(need) });
  }
  return result;
}

/** The graph's tasks, each with its draft and the drafts that it may start on. */
export function withDrafts<T extends GraphTask>(
  tasks: T[],
  analysis: Analysis,
  context: PlanContext,
) {
  const drafts = draftsIn(analysis, context);
  return tasks.map((task) => ({ ...task, ...drafts.get(task.id) }));
}

function nearestNeeds(task: GraphTask, pending: Map<string, GraphTask>): string[] {
  const reached = new Set([task]);
  for (const { needs } of reached) {
    if (reached.size > MOST_NEEDS) break;
    for (const need of needs.flatMap(({ id }) => pending.get(id) ?? [])) reached.add(need);
  }
  return [...reached].slice(1).map(({ id }) => id);
}

/** Whether two tasks could write the same file. A task that names no file could write any. */
const shareFiles = ({ writes }: Subject, other: Subject | undefined) =>
  writes.length === 0 || writes.some((own) => other?.writes.some((path) => overlaps(own, path)));
