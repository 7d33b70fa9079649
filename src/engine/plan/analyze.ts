import { diagnostic, type Diagnostic } from './diagnostic';
import type { Analysis, PlanContext } from './graph';
import { buildGraph } from './graph/build';
import { duplicateTasks } from './graph/duplicates';
import { lineEnd } from './graph/edits';
import { readExecutionMode } from './mode/block';
import { parsePlan } from './parse';
import type { Plan } from './plan';

/** A plan's graph and what is wrong with it. */
export function analyzePlan(plan: Plan, context: PlanContext): Analysis {
  const { block, diagnostics: inBlock } = readExecutionMode(plan);
  const { graph, diagnostics: inGraph } = buildGraph(plan, block, context);
  const unread = inBlock.length > 0 || plan.diagnostics.some(({ code }) => code === 'too-large');
  const diagnostics = [
    ...plan.diagnostics,
    ...inBlock,
    ...(graph.tasks.length === 0 && !unread ? [noTasks(plan)] : []),
    ...duplicateTasks(plan),
    ...inGraph,
  ];
  return { plan, graph, diagnostics: diagnostics.sort(byPosition) };
}

export function checkPlan(text: string, context: PlanContext): Analysis {
  return analyzePlan(parsePlan(text), context);
}

const byPosition = (a: Diagnostic, b: Diagnostic) => a.span.start - b.span.start;

function noTasks({ text }: Plan): Diagnostic {
  const start = Math.max(0, text.search(/\S/));
  const message =
    'This plan has no tasks. Start each with a heading such as "### Task 1: Add the parser".';
  return diagnostic('no-tasks', { start, end: lineEnd(text, start) }, message);
}
