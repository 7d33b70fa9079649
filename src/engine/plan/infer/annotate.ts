import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic, type DiagnosticCode, type Fix } from '../../base/diagnostic';
import { problemsIn, Refusal } from '../../base/refusal';
import { applyEdits, type TextEdit } from '../../base/text';
import { count, taskLabel } from '../../base/words';
import { analyzePlan, offerToWiden } from '../analyze';
import { annotationLine } from '../graph/edits';
import type { Analysis, PlanContext } from '../graph/graph';
import { levelsOf } from '../graph/order';
import { parsePlan } from '../parse';
import type { Plan } from '../plan';
import { inferDraft, reduceDraft, type Draft } from './draft';

export interface Annotated {
  text: string;
  /** Insertions only. Empty when there is nothing to add. */
  edits: TextEdit[];
  tiersBefore: string[][];
  tiersAfter: string[][];
}

/** These errors prevent annotating, since a new `depends_on` line could not identify its tasks. */
const OBSTACLES: DiagnosticCode[] = ['no-tasks', 'too-large', 'duplicate-task'];

/** Adds a `depends_on` line to each task that has none. */
export function annotatePlan(text: string, context: PlanContext): Annotated {
  const analysis = analyzeForAnnotating(text, context);
  return writeDraft(draftFor(analysis, context), analysis, context);
}

export function analyzeForAnnotating(text: string, context: PlanContext): Analysis {
  const analysis = analyzePlan(parsePlan(text), context);
  const obstacles = analysis.diagnostics.filter(({ code }) => OBSTACLES.includes(code));
  if (obstacles.length === 0) return analysis;
  throw new Refusal(problemsIn(context.planPath ?? 'plan', text, obstacles));
}

/** Infers the dependencies to write. A team plan gets none, since its workstreams set the order. */
export const draftFor = ({ plan, graph }: Analysis, context: PlanContext): Draft =>
  graph.mode === 'team' ? new Map<string, Map<string, string>>() : inferDraft(plan, context);

export function writeDraft(draft: Draft, before: Analysis, context: PlanContext): Annotated {
  const { plan } = before;
  const edits = linesFor(reduceDraft(draft, plan, context), plan);
  const text = applyEdits(plan.text, edits);
  const after = edits.length > 0 ? analyzePlan(parsePlan(text), context) : before;
  // Sequential mode hides a cycle among `creates` edges, which any annotation exposes.
  const cycles = cyclesIn(after);
  if (cycles.length > cyclesIn(before).length) {
    const problems = cycles.map(({ code, message }) => ({
      code,
      message: `This plan runs only in written order. Annotated, it would have a cycle. ${message}`,
    }));
    throw new Refusal(problems);
  }
  return { text, edits, tiersBefore: before.graph.tiers, tiersAfter: after.graph.tiers };
}

/** Returns the quick fix that annotates the plan, or no fix if `annotate` throws a `Refusal`. */
export function annotatingFix(annotate: () => Annotated): Fix[] {
  try {
    return [{ title: 'Add inferred depends_on', edits: annotate().edits }];
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

const cyclesIn = ({ diagnostics }: Analysis) => diagnostics.filter(({ code }) => code === 'cycle');

function linesFor(draft: Draft, plan: Plan): TextEdit[] {
  // Spec Kit's ids, such as T001, already say that they are tasks.
  const label = plan.format === 'speckit' ? String : taskLabel;
  return plan.tasks.flatMap((task, index) => {
    const needs = draft.get(task.id);
    if (!needs) return [];
    const groups = groupBy([...needs].reverse(), ([, reason]) => reason);
    const value = Array.from(
      groups,
      ([reason, members]) => `${members.map(([id]) => label(id)).join(', ')} (${reason})`,
    ).join(', ');
    const none = index === 0 ? 'none (comes first)' : 'none (uses nothing from above)';
    return annotationLine(plan, task, value || none);
  });
}

/**
 * Reports what annotating would gain, for a plan that is sequential only because it has no
 * annotations.
 */
export function sequentialPlan(analysis: Analysis, context: PlanContext): Diagnostic[] {
  const pending = analysis.graph.tasks.filter(({ done }) => !done);
  const [first] = pending;
  if (!first || pending.length < 2 || context.config.concurrency.maxParallelSubagents === 1)
    return [];

  const draft = draftFor(analysis, context);
  const needsOf = ({ id, needs }: typeof first) => [
    ...(draft.get(id)?.keys() ?? []),
    ...needs.filter(({ reason }) => reason === 'declared').map((need) => need.id),
  ];
  const needs = new Map(pending.map((task) => [task.id, needsOf(task)]));
  const levels = levelsOf([...needs.keys()], (id) => needs.get(id) ?? []);
  // A task on a cycle, which the config's `sequential` can make, has no level.
  const tiers = new Set(levels.values()).size + pending.length - levels.size;

  const gain =
    tiers < pending.length
      ? `With inferred depends_on lines they would run in ${count(tiers, 'tier')}.`
      : `Each seems to need the one before it, so inferred depends_on lines would gain nothing. ${offerToWiden(context)}`;
  const message = `No task has depends_on, so these ${pending.length} tasks run one at a time. ${gain}`;
  const fixes = () => annotatingFix(() => writeDraft(draft, analysis, context));
  return [diagnostic('sequential-plan', first.heading, message, { fixes })];
}
