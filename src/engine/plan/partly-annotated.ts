import { diagnostic, isError, type Diagnostic } from '../base/diagnostic';
import { tasksLabel } from '../base/words';
import { isOnlyProse } from './graph/choose-mode';
import type { Analysis, PlanContext } from './graph/graph';
import { isAnnotated } from './graph/node';
import { annotatePlan, annotatingFix } from './infer/annotate';

/** What becomes of the tasks that declare nothing, in a graph whose other tasks do. */
export function partlyAnnotated(
  { plan, graph, diagnostics }: Analysis,
  context: PlanContext,
): Diagnostic[] {
  const { config } = context;
  if (graph.mode !== 'graph' || config.concurrency.assumeIndependentWithoutDependsOn) return [];
  const silent = new Set(plan.tasks.filter((task) => !isAnnotated(task)).map(({ id }) => id));
  const pending = graph.tasks.filter(({ done }) => !done);
  const fixes = () => annotatingFix(() => annotatePlan(plan.text, context));
  const labelOf = (tasks: { id: string }[]) => tasksLabel(tasks.map(({ id }) => id));

  if (isOnlyProse(plan.tasks, config)) {
    const kept = pending.slice(1).filter(({ id }) => silent.has(id));
    const message = `With no dependency line, ${labelOf(kept)} will wait for every earlier task. Inferred depends_on lines may let more run side by side.`;
    return kept
      .slice(0, 1)
      .map(({ heading }) => diagnostic('sequential-plan', heading, message, { fixes }));
  }
  // Until its references are mended, it is not known which tasks the author has named.
  if (diagnostics.some((found) => isError(found) || found.code === 'name-mismatch')) return [];
  const waiting = new Set(pending.map(({ id }) => id));
  const loose = pending.filter(
    ({ id, needs }) => silent.has(id) && !needs.some((need) => waiting.has(need.id)),
  );
  const cause = plan.tasks.flatMap(({ annotations }) => annotations).find(({ strict }) => strict);
  // The author has thought about the tasks that a depends_on names.
  const named = new Set(
    pending.flatMap(({ needs }) =>
      needs.flatMap(({ id, reason }) => (reason === 'declared' ? id : [])),
    ),
  );
  const overlooked = loose.filter(({ id }) => !named.has(id));
  if (!cause || overlooked.length < 2 || loose.length * 2 <= pending.length) return [];
  const message = `This depends_on makes the plan a graph, so ${labelOf(loose)}, which declare nothing, all start at once. Give each a depends_on line.`;
  return [diagnostic('mostly-unannotated', cause.span, message, { fixes })];
}
