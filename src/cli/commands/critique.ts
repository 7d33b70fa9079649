import { analyzePlan } from '../../engine/plan/analyze';
import { critiquePlan } from '../../engine/plan/critique/critique-plan';
import { parsePlan } from '../../engine/plan/parse';
import { problemsIn, Refusal } from '../../engine/refusal';
import type { CritiqueReview } from '../../engine/review/critique';
import { formatCost } from '../../engine/run/format';
import { verdictLines } from '../output/critique';
import { columnsOf, section } from '../output/layout';
import { print, printJson, type Line } from '../output/terminal';
import { openPlan, type OpenPlan } from '../plan';
import { askAgent } from '../review';

/** With these there is no graph to judge. Others, such as overlapping scopes, are its subject. */
const UNREADABLE = new Set(['no-tasks', 'too-large', 'mode-syntax', 'mode-schema']);

type Review = { agent: string } & CritiqueReview;

export default async function critique(file: string, options: { agent?: string; json?: boolean }) {
  const plan = openPlan(file);
  const analysis = analyzePlan(parsePlan(plan.text), plan.context);
  const fatal = analysis.diagnostics.filter(({ code }) => UNREADABLE.has(code));
  if (fatal.length > 0) throw new Refusal(problemsIn(file, plan.text, fatal));
  const { verdict, summary, reasons, fix } = critiquePlan(analysis, plan.context);
  if (!options.json) print(verdictLines({ verdict, summary, reasons }, columnsOf(process.stdout)));
  const review = options.agent ? await secondOpinion(plan, options.agent) : null;
  if (options.json) {
    printJson({ file, mode: analysis.graph.mode, verdict, summary, reasons, fix, review });
  } else if (review) print(reviewLines(review));
}

async function secondOpinion(plan: OpenPlan, agent: string): Promise<Review> {
  const { reviewCritique } = await import('../../engine/review/critique');
  return { agent, ...(await askAgent(plan, agent, reviewCritique)) };
}

const reviewLines = (review: Review): Line[] =>
  section(`${review.agent} says (cost: ${formatCost(review.costUSD)})`, [
    ...verdictLines(review, columnsOf(process.stdout) - 2),
    ...review.scopes.map(({ workstream, add, remove, reason }) => {
      const changes = [
        ...add.map((path) => `add ${path}`),
        ...remove.map((path) => `remove ${path}`),
      ];
      return `Scope of ${workstream}: ${changes.join(', ')}. ${reason}`;
    }),
    ...review.rejected.map((why) => `Left out: ${why}`),
  ]);
