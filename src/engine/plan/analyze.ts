import { groupBy, unique, uniqueBy } from '../base/collections';
import { diagnostic, isError, type Diagnostic, type Fix } from '../base/diagnostic';
import { applyEdits } from '../base/text';
import { taskLabel } from '../base/words';
import { buildGraph } from './build-graph';
import { modeAdvice } from './critique/gain';
import { lineEnd } from './graph/edits';
import type { Analysis, PlanContext } from './graph/graph';
import { packageOf, withCommandsIn, withPathsUnder } from './package';
import { parsePlan } from './parse';
import type { Plan } from './plan';
import { summaryPathOf } from './read/formats/gsd';
import { nextFreeId } from './read/markdown/task-heading';
import { targetsOf } from './read/references/targets';
import { readExecutionMode } from './team/block';

function duplicateTasks(plan: Plan): Diagnostic[] {
  const byId = groupBy(targetsOf(plan), ({ id }) => id);
  return [...byId].flatMap(([id, [first, ...repeats]]) =>
    repeats.map(({ idSpan }) =>
      diagnostic(
        'duplicate-task',
        idSpan,
        `There is already a ${taskLabel(id)}. Give this task an id of its own.`,
        {
          related: first ? [{ span: first.heading, message: `The first ${taskLabel(id)}` }] : [],
          fixes: () => {
            const free = nextFreeId(id, byId);
            return [{ title: `Renumber to ${free}`, edits: [{ span: idSpan, text: free }] }];
          },
        },
      ),
    ),
  );
}

/** Marks every task as done if this is a GSD plan whose summary file exists. */
function withSummary(plan: Plan, { planPath = '', files }: PlanContext): Plan {
  const summary = plan.format === 'gsd' ? summaryPathOf(planPath) : undefined;
  if (!summary || !files?.exists(summary)) return plan;
  return { ...plan, tasks: plan.tasks.map((task) => ({ ...task, done: true })) };
}

/** A plan's graph and what is wrong with it. */
export function analyzePlan(written: Plan, context: PlanContext): Analysis {
  const plan = withSummary(written, context);
  const analysis = examine(plan, context);
  const { block } = readExecutionMode(plan);
  const sound = block && !analysis.diagnostics.some(isError);
  const advice = sound ? modeAdvice(plan, block, analysis.graph, context) : [];
  const diagnostics = withWorkingFixes([...analysis.diagnostics, ...advice], analysis, context);
  return { ...analysis, diagnostics: diagnostics.sort(byPosition) };
}

/**
 * Whether a fix removes `target` without adding errors of any kind. For example, removing one
 * reason for an edge does not help if the edge has two.
 */
export function fixWorks(
  fix: Fix,
  { plan, diagnostics: before }: Analysis,
  context: PlanContext,
  target?: Diagnostic,
): boolean {
  const fixed = parsePlan(applyEdits(plan.text, fix.edits));
  if (fixed.format !== plan.format) return false;
  const after = examine(fixed, context).diagnostics;
  const growth = (counts: (each: Diagnostic) => boolean) =>
    after.filter(counts).length - before.filter(counts).length;
  const isTarget = ({ message }: Diagnostic) => message === target?.message;
  const errorCodes = unique(after.filter(isError).map(({ code }) => code));
  return (
    errorCodes.every((code) => growth((each) => each.code === code) <= 0) &&
    (!after.some(isTarget) || growth(isTarget) < 0)
  );
}

function examine(written: Plan, context: PlanContext): Analysis {
  const folder = packageOf(written, context);
  const plan = folder ? withPathsUnder(folder, written) : written;
  const { block, diagnostics: inBlock } = readExecutionMode(plan);
  const { graph, diagnostics: inGraph } = buildGraph(plan, block, context);
  const unread =
    inBlock.length > 0 ||
    plan.diagnostics.some(({ code }) => code === 'too-large' || code === 'plan-syntax');
  const found = [
    ...plan.diagnostics,
    ...inBlock,
    ...(graph.tasks.length === 0 && !unread ? [noTasks(plan)] : []),
    ...duplicateTasks(plan),
    ...inGraph,
  ];
  // The tasks of a group share its Files list and annotation, so they would repeat its diagnostics.
  const diagnostics = uniqueBy(found, ({ span, message }) => `${span.start} ${message}`);
  return { plan, graph: folder ? withCommandsIn(folder, graph) : graph, diagnostics };
}

/**
 * Fixes for these codes make more of the plan readable, so they may reveal errors and are not
 * tested.
 */
const UNCOVERING = ['mode-schema', 'broken-fence', 'duplicate-task'];

/** Keeps, of each diagnostic's fixes, those that `fixWorks` accepts. */
export function withWorkingFixes(found: Diagnostic[], analysis: Analysis, context: PlanContext) {
  return found.map((each) => {
    const works = (fix: Fix) => fix.edits.length > 0 && fixWorks(fix, analysis, context, each);
    const fixes = () => each.fixes().filter(works);
    return UNCOVERING.includes(each.code) ? each : { ...each, fixes };
  });
}

export const byPosition = (a: Diagnostic, b: Diagnostic) => a.span.start - b.span.start;

function noTasks({ text }: Plan): Diagnostic {
  const start = Math.max(0, text.search(/\S/));
  const message = text.includes('\0')
    ? 'This is not UTF-8 text, so no task can be read. Save the plan as UTF-8.'
    : 'This plan has no tasks. Start each with a heading such as "### Task 1: Add the parser".';
  return diagnostic('no-tasks', { start, end: lineEnd(text, start) }, message);
}
