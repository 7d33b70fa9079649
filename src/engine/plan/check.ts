import { diagnostic, isError, type Diagnostic } from '../base/diagnostic';
import { tasksLabel } from '../base/words';
import { analyzePlan, byPosition, withWorkingFixes } from './analyze';
import { isOnlyProse } from './build-graph';
import { isAnnotated, type Analysis, type PlanContext } from './graph/graph';
import { annotatePlan, annotatingFix, sequentialPlan } from './infer/annotate';
import { hiddenDependencies } from './infer/infer';
import { parsePlan } from './parse';

/** Warns about the tasks that declare no dependencies, in a graph whose other tasks do. */
function partlyAnnotated(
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
  // Until the references are fixed, it is not known which tasks the author has named.
  if (diagnostics.some((found) => isError(found) || found.code === 'name-mismatch')) return [];
  const waiting = new Set(pending.map(({ id }) => id));
  const loose = pending.filter(
    ({ id, needs }) => silent.has(id) && !needs.some((need) => waiting.has(need.id)),
  );
  const cause = plan.tasks.flatMap(({ annotations }) => annotations).find(({ strict }) => strict);
  // A task that some `depends_on` names is assumed to be unannotated on purpose.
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

/** Reads a plan's text and analyzes it, adding what can be inferred from its prose and code. */
export function checkPlan(text: string, context: PlanContext): Analysis {
  const analysis = analyzePlan(parsePlan(text), context);
  const inferred = withWorkingFixes(inferenceDiagnostics(analysis, context), analysis, context);
  return { ...analysis, diagnostics: [...analysis.diagnostics, ...inferred].sort(byPosition) };
}

/**
 * The diagnostics that come from dependency inference, which uses the same evidence as
 * `annotatePlan`.
 */
function inferenceDiagnostics(analysis: Analysis, context: PlanContext): Diagnostic[] {
  const { graph, diagnostics } = analysis;
  // Until these errors are fixed, the graph is not the one that the author intended.
  if (diagnostics.some(({ code }) => code === 'duplicate-task' || code === 'cycle')) return [];
  if (graph.mode === 'sequential') return sequentialPlan(analysis, context);
  return graph.mode === 'solo'
    ? []
    : [...hiddenDependencies(analysis, context), ...partlyAnnotated(analysis, context)];
}
