import type { Diagnostic } from '../base/diagnostic';
import { analyzePlan, byPosition, withWorkingFixes } from './analyze';
import type { Analysis, PlanContext } from './graph/graph';
import { hiddenDependencies } from './infer/hidden-dependency';
import { sequentialPlan } from './infer/sequential-plan';
import { parsePlan } from './parse';
import { partlyAnnotated } from './partly-annotated';

/** Reads a plan's text and analyzes it, adding what can be inferred from its prose and code. */
export function checkPlan(text: string, context: PlanContext): Analysis {
  const analysis = analyzePlan(parsePlan(text), context);
  const inferred = withWorkingFixes(inferenceDiagnostics(analysis, context), analysis, context);
  return { ...analysis, diagnostics: [...analysis.diagnostics, ...inferred].sort(byPosition) };
}

/** What the evidence behind `annotatePlan` says about a plan as it stands. */
function inferenceDiagnostics(analysis: Analysis, context: PlanContext): Diagnostic[] {
  const { graph, diagnostics } = analysis;
  // Until these are mended, the graph is not the one that the author means.
  if (diagnostics.some(({ code }) => code === 'duplicate-task' || code === 'cycle')) return [];
  if (graph.mode === 'sequential') return sequentialPlan(analysis, context);
  return graph.mode === 'solo'
    ? []
    : [...hiddenDependencies(analysis, context), ...partlyAnnotated(analysis, context)];
}
