import type * as vscode from 'vscode';
import { annotatePlan, type Annotated } from '../../engine/plan/infer/annotate';
import { reviewEdges } from '../../engine/review/edges';
import { count } from '../../engine/plan/graph/words';
import { opinionNotes } from './opinion';
import { preview, type Suggestion } from './preview';

function suggestionOf({ edits, tiersBefore: before, tiersAfter: after }: Annotated): Suggestion {
  if (edits.length === 0) {
    return { summary: 'This plan has no dependencies to add.', notes: [], tiers: null, fix: null };
  }
  const tiers = count(after.length, 'tier');
  const effect =
    after.length === before.length
      ? `it still takes ${tiers}`
      : `it takes ${tiers} instead of ${before.length}`;
  return {
    summary: `With the \`depends_on\` lines in the diff, ${effect}. Tasks in one tier can run at once, so check that none of them needs another.`,
    notes: [],
    tiers: { before, after },
    fix: { title: 'Add dependencies', edits },
  };
}

export const previewAnnotations = (plan: vscode.TextDocument) =>
  preview(plan, {
    title: 'Annotate plan',
    suggest: (text, context) => suggestionOf(annotatePlan(text, context)),
    async ask(request) {
      const review = await reviewEdges(request);
      const changes = review.changes.map(
        ({ task, need, action, reason }) =>
          `Task ${task} ${action === 'add' ? 'also waits' : 'need not wait'} for ${need}: ${reason}`,
      );
      const lines = changes.length > 0 ? changes : ['It would change nothing.'];
      return { ...suggestionOf(review), notes: opinionNotes(request.agent, lines, review) };
    },
  });
