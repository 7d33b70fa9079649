import type * as vscode from 'vscode';
import {
  applyEdits,
  count,
  formatCost,
  positionsIn,
  slice,
  type Fix,
} from '../../engine/api/basics';
import {
  analyzePlan,
  annotatePlan,
  critiquePlan,
  parsePlan,
  type Annotated,
  type Plan,
  type PlanContext,
} from '../../engine/api/plans';
import { adviseOnEdges, adviseOnMode } from '../../engine/api/runs';
import type { AddedLine, NamedTask, Notes } from './messages';
import { preview, type Suggestion } from './preview';

/** Lists an agent's opinion, its cost, and the parts of its answer that were rejected. */
const opinionNotes = (
  agent: string,
  lines: string[],
  { rejected, costUSD }: { rejected: string[]; costUSD: number | null },
): Notes[] => [
  { title: `Second opinion of ${agent} (cost ${formatCost(costUSD)})`, lines },
  { title: 'Left out of its answer', lines: rejected },
];

/** Tiers of ids, with each task's name beside its id. */
function withNames(tiers: string[][], tasks: NamedTask[]): NamedTask[][] {
  const names = new Map(tasks.map(({ id, name }) => [id, name]));
  return tiers.map((ids) => ids.map((id) => ({ id, name: names.get(id) ?? id })));
}

function addedLines(before: Plan, { text, tasks }: Plan): AddedLine[] {
  const positionOf = positionsIn(text);
  return tasks.flatMap(({ id, name, annotations }, index) => {
    const [own] = annotations;
    if (!own || annotations.length === before.tasks[index]?.annotations.length) return [];
    const line = positionOf(own.span.start).line - 1;
    return { id, name, line, value: slice(text, own.value).trim() };
  });
}

function suggestionOf(original: string, annotated: Annotated): Suggestion {
  const { edits, tiersBefore: before, tiersAfter: after } = annotated;
  if (edits.length === 0) {
    return { summary: 'This plan has no dependencies to add.', notes: [], tiers: null, fix: null };
  }
  const plan = parsePlan(annotated.text);
  const tiers = count(after.length, 'tier');
  const effect =
    after.length === before.length
      ? `the plan still takes ${tiers}`
      : `the plan takes ${tiers} instead of ${before.length}`;
  return {
    summary: `With the \`depends_on\` lines in the diff, ${effect}. Tasks in one tier can run at once, so check that none of them needs another.`,
    notes: [],
    tiers: { before, after: withNames(after, plan.tasks) },
    added: addedLines(parsePlan(original), plan),
    fix: { title: 'Add dependencies', edits },
  };
}

export const previewAnnotations = (plan: vscode.TextDocument) =>
  preview(plan, {
    title: 'Annotate plan',
    suggest: (text, context) => suggestionOf(text, annotatePlan(text, context)),
    async ask(request) {
      const advice = await adviseOnEdges(request);
      const changes = advice.changes.map(
        ({ task, need, action, reason }) =>
          `Task ${task} ${action === 'add' ? 'also waits' : 'need not wait'} for ${need}: ${reason}`,
      );
      const lines = changes.length > 0 ? changes : ['It would change nothing.'];
      return {
        ...suggestionOf(request.text, advice),
        notes: opinionNotes(request.agent, lines, advice),
      };
    },
  });

function critiqueOf(text: string, context: PlanContext) {
  const analysis = analyzePlan(parsePlan(text), context);
  const critique = critiquePlan(analysis, context);
  const tiersAfter = ({ edits }: Fix) => {
    const { tiers, tasks } = analyzePlan(parsePlan(applyEdits(text, edits)), context).graph;
    return withNames(tiers, tasks);
  };
  const suggesting = (fix: Fix | null) => ({
    fix,
    summary: critique.summary,
    notes: [{ title: 'Reasons', lines: critique.reasons }],
    tiers: fix && { before: analysis.graph.tiers, after: tiersAfter(fix) },
  });
  return { ...critique, suggesting };
}

export const previewCritique = (plan: vscode.TextDocument) =>
  preview(plan, {
    title: 'Critique plan',
    suggest(text, context) {
      const { fix, suggesting } = critiqueOf(text, context);
      return suggesting(fix);
    },
    async ask(request) {
      const advice = await adviseOnMode(request);
      const { fix, toSolo, toTeam, suggesting } = critiqueOf(request.text, request.context);
      const scopes = advice.scopes.map(({ workstream, add, remove, reason }) => {
        const changes = [
          ...add.map((p) => `add \`${p}\``),
          ...remove.map((p) => `remove \`${p}\``),
        ];
        return `Scope of ${workstream}: ${changes.join(', ')}. ${reason}`;
      });
      const edit = { keep: null, 'go-solo': toSolo, 'go-team': toTeam }[advice.verdict];
      const suggestion = suggesting(edit ?? fix);
      const lines = [advice.summary, ...advice.reasons, ...scopes];
      suggestion.notes.push(...opinionNotes(request.agent, lines, advice));
      return suggestion;
    },
  });
