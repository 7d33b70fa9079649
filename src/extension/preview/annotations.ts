import type * as vscode from 'vscode';
import { positionsIn, slice } from '../../engine/base/text';
import { count } from '../../engine/base/words';
import { annotatePlan, type Annotated } from '../../engine/plan/infer/annotate';
import { parsePlan } from '../../engine/plan/parse';
import type { Plan } from '../../engine/plan/plan';
import { adviseOnEdges } from '../../engine/run/operations/advise-on-edges';
import { opinionNotes, withNames } from './explain';
import type { AddedLine } from './messages';
import { preview, type Suggestion } from './preview';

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
