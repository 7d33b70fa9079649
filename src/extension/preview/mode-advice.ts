import type * as vscode from 'vscode';
import type { Fix } from '../../engine/base/diagnostic';
import { applyEdits } from '../../engine/base/text';
import { analyzePlan } from '../../engine/plan/analyze';
import { critiquePlan } from '../../engine/plan/critique/critique-plan';
import type { PlanContext } from '../../engine/plan/graph/graph';
import { parsePlan } from '../../engine/plan/parse';
import { adviseOnMode } from '../../engine/run/operations/advise-on-mode';
import { opinionNotes, withNames } from './explain';
import { preview } from './preview';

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
