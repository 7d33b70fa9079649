import type { Diagnostic } from '../../base/diagnostic';
import type { Analysis, PlanContext } from '../graph';
import { hiddenDependencies } from './hidden-dependency';
import { sequentialPlan } from './sequential-plan';

/** What the evidence behind `annotatePlan` says about a plan as it stands. */
export function inferenceDiagnostics(analysis: Analysis, context: PlanContext): Diagnostic[] {
  const { graph, diagnostics } = analysis;
  // Until these are mended, the graph is not the one that the author means.
  if (diagnostics.some(({ code }) => code === 'duplicate-task' || code === 'cycle')) return [];
  if (graph.mode === 'sequential') return sequentialPlan(analysis, context);
  return graph.mode === 'solo' ? [] : hiddenDependencies(analysis, context);
}
