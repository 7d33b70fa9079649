import { CompletionItemKind } from 'vscode-languageserver';
import { applyEdits, contains, groupBy, taskLabel } from '../../../engine/api/basics';
import {
  analyzePlan,
  leavesOf,
  parsePlan,
  resolveReference,
  targetsOf,
  TASK_WORD,
  type Graph,
  type Target,
} from '../../../engine/api/plans';
import type { OpenPlan } from '../../open-files';
import type { Suggestion } from './suggestion';

const PROBE_ID = '999999';
const TYPED = new RegExp(`(${TASK_WORD}s? )?[\\p{L}\\p{N}.]*$`, 'iu');

/**
 * Completes `depends_on` with the tasks that would not create a cycle, and `lands_with` with the
 * later tasks.
 */
export function taskReferences(
  { plan, context }: OpenPlan,
  offset: number,
  before: string,
): Suggestion[] {
  if (!plan.tasks.some(({ body }) => contains(body, offset))) return [];
  const [typed = '', word] = TYPED.exec(before.slice(-100)) ?? [];
  const rest = /^[\p{L}\p{N}]*/u.exec(plan.text.slice(offset, offset + 100))?.[0] ?? '';
  const span = { start: offset - typed.length, end: offset + rest.length };
  if (/[-–—]$/.test(plan.text.slice(span.start - 1, span.start))) return [];

  // With a placeholder id at the cursor, the graph is the one that the completed line would give.
  const probed = parsePlan(applyEdits(plan.text, [{ span, text: taskLabel(PROBE_ID) }]));
  const suggest = ({ id, name }: Target): Suggestion => {
    const text = word ? word + id : taskLabel(id);
    return {
      label: taskLabel(id),
      labelDetails: { description: name },
      detail: name,
      kind: CompletionItemKind.Reference,
      filterText: `${text} ${name}`,
      text,
      span,
    };
  };
  const grouped = probed.tasks.findIndex(
    ({ landsWith }) => landsWith?.references[0]?.id === PROBE_ID,
  );
  if (grouped >= 0)
    return probed.tasks
      .slice(grouped + 1)
      .filter(({ done }) => !done)
      .map(suggest);

  const referencesOf = ({ annotations }: (typeof probed.tasks)[number]) =>
    annotations.flatMap(({ references }) => references);
  const task = probed.tasks.find((each) => referencesOf(each).some(({ id }) => id === PROBE_ID));
  if (!task) return [];
  const named = referencesOf(task).flatMap((reference) => resolveReference(probed, reference));
  const later = dependentsOf(task.id, analyzePlan(probed, context).graph);
  const tasks = targetsOf(probed)
    .filter((target) => !named.includes(target) && !leavesOf(target).some((id) => later.has(id)))
    .map(suggest);
  const none = {
    label: 'none',
    detail: 'waits for no task',
    kind: CompletionItemKind.Keyword,
    span,
  };
  return referencesOf(task).length === 1 && !word ? [...tasks, none] : tasks;
}

/**
 * Returns the task and its transitive dependents. It ignores the kinds of edge that are dropped
 * when they would form a cycle, since a declared dependency overrides them.
 */
function dependentsOf(id: string, { tasks, workstreams }: Graph): Set<string> {
  const edges = tasks.flatMap((task) =>
    task.needs
      .filter(({ reason }) => reason === 'declared' || reason === 'creates')
      .map((need) => ({ need: need.id, dependent: task.id })),
  );
  const byNeed = groupBy(edges, ({ need }) => need);
  const workstreamOf = new Map(tasks.map((task) => [task.id, task.workstream]));
  const found = new Set([id]);
  for (const each of found) {
    const blocked = workstreams.filter(({ blockedBy }) =>
      blockedBy.includes(workstreamOf.get(each) ?? ''),
    );
    for (const dependent of blocked.flatMap((workstream) => workstream.tasks)) found.add(dependent);
    for (const { dependent } of byNeed.get(each) ?? []) found.add(dependent);
  }
  return found;
}
