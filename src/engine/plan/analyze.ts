import { groupBy, unique, uniqueBy } from '../base/collections';
import {
  diagnostic,
  isError,
  type Diagnostic,
  type DiagnosticCode,
  type Fix,
} from '../base/diagnostic';
import { applyEdits } from '../base/text';
import { count, listOf, taskLabel } from '../base/words';
import { buildGraph } from './build-graph';
import { modeAdvice } from './critique/gain';
import { isGuessed } from './detect';
import { lineEnd } from './graph/edits';
import type { Analysis, PlanContext } from './graph/graph';
import { packageOf, withCommandsIn, withPathsUnder } from './package';
import { parsePlan } from './parse';
import type { Plan } from './plan';
import { summaryPathOf } from './read/formats/gsd';
import { isSpecKitDesign } from './read/formats/signs';
import { readDocument } from './read/markdown/document';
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
  const after = examine(fixed, context).diagnostics;
  const onCycles = (found: Diagnostic[]) =>
    found.reduce((sum, each) => sum + (each.cycleSize ?? 0), 0);
  if (onCycles(after) > onCycles(before)) return false;
  if (target && UNCOVERING.includes(target.code)) return true;
  if (fixed.format !== plan.format) return false;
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
    ...behindBlockErrors(plan, context),
    ...(graph.tasks.length === 0 && !unread ? [noTasks(plan, context)] : []),
    ...(isGuessed(plan, context.planPath) ? [guessedTasks(plan, context)] : []),
    ...duplicateTasks(plan),
    ...inGraph,
  ];
  // The tasks of a group share its Files list and annotation, so they would repeat its diagnostics.
  const diagnostics = uniqueBy(found, ({ span, message }) => `${span.start} ${message}`);
  return { plan, graph: folder ? withCommandsIn(folder, graph) : graph, diagnostics };
}

/** These errors are valid even if part of the Execution Mode block could not be read. */
const REFERENCE_ERRORS: DiagnosticCode[] = ['unknown-workstream', 'unknown-task', 'cycle'];

/**
 * Reports further errors in the readable part of an invalid Execution Mode block, so that one error
 * does not hide the others.
 */
function behindBlockErrors(plan: Plan, context: PlanContext): Diagnostic[] {
  const { partial } = readExecutionMode(plan);
  if (!partial) return [];
  const { diagnostics } = buildGraph(plan, partial, context);
  return diagnostics.filter(
    (found) => isError(found) && (partial.isWhole || REFERENCE_ERRORS.includes(found.code)),
  );
}

/** Fixes for these codes make more of the plan readable, so they may reveal errors other than a cycle. */
const UNCOVERING = ['mode-schema', 'broken-fence', 'duplicate-task'];

/** Keeps, of each diagnostic's fixes, those that `fixWorks` accepts. */
export function withWorkingFixes(found: Diagnostic[], analysis: Analysis, context: PlanContext) {
  return found.map((each) => {
    const works = (fix: Fix) => fix.edits.length > 0 && fixWorks(fix, analysis, context, each);
    return { ...each, fixes: () => each.fixes().filter(works) };
  });
}

export const byPosition = (a: Diagnostic, b: Diagnostic) => a.span.start - b.span.start;

export const offerToWiden = (context: PlanContext) =>
  `An agent can rewrite the plan to run in parallel: ${redraft(context)}.`;

const redraft = ({ planPath }: PlanContext) =>
  `\`planloom plan --from ${planPath?.match(/^[\w./-]+$/)?.[0] ?? 'FILE'}\``;

function noTasks({ text }: Plan, context: PlanContext): Diagnostic {
  const start = Math.max(0, text.search(/\S/));
  return diagnostic('no-tasks', { start, end: lineEnd(text, start) }, whyNoTasks(text, context));
}

function whyNoTasks(text: string, context: PlanContext): string {
  if (text.includes('\0'))
    return 'This is not UTF-8 text, so no task can be read. Save the plan as UTF-8.';
  if (/^\s*(?:```|~~~)/.test(text))
    return 'This file starts with a Markdown code fence, so its tasks are not read. Remove the fence around them.';
  const how = isSpecKitDesign(readDocument(text))
    ? "This is Spec Kit's design document, which has no tasks. Run the tasks.md beside it"
    : 'This plan has no tasks. Start each with a heading such as "### Task 1: Add the parser"';
  return `${how}, or have an agent write a plan from this file: ${redraft(context)}.`;
}

function guessedTasks({ tasks }: Plan, context: PlanContext): Diagnostic {
  const names = listOf(tasks.slice(0, 3).map(({ name }) => `"${name.slice(0, 60)}"`));
  const message = `This file may not be a list of tasks, so Planloom is guessing. It reads ${count(tasks.length, 'task')}, starting with ${names}. If that is wrong, have an agent write a plan from this file: ${redraft(context)}.`;
  return diagnostic('guessed-tasks', tasks[0]?.heading ?? { start: 0, end: 0 }, message);
}
