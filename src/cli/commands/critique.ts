import { formatCost } from '../../engine/base/format';
import { critiquePlan } from '../../engine/plan/critique/critique-plan';
import { judgeable } from '../../engine/plan/critique/judgeable';
import type { ModeAdvice } from '../../engine/run/operations/advise-on-mode';
import { askAgent } from '../ask-agent';
import { columnsOf, section } from '../output/layout';
import { print, printJson, type Line } from '../output/terminal';
import { verdictLines } from '../output/verdict';
import { openPlan, type OpenPlan } from '../plan';

type Review = { agent: string } & ModeAdvice;

export default async function critique(file: string, options: { agent?: string; json?: boolean }) {
  const plan = openPlan(file);
  const analysis = judgeable(file, plan.text, plan.context);
  const { verdict, summary, reasons, fix } = critiquePlan(analysis, plan.context);
  if (!options.json) print(verdictLines({ verdict, summary, reasons }, columnsOf(process.stdout)));
  const review = options.agent ? await secondOpinion(plan, options.agent) : null;
  if (options.json) {
    printJson({ file, mode: analysis.graph.mode, verdict, summary, reasons, fix, review });
  } else if (review) print(reviewLines(review));
}

async function secondOpinion(plan: OpenPlan, agent: string): Promise<Review> {
  const { adviseOnMode } = await import('../../engine/run/operations/advise-on-mode');
  return { agent, ...(await askAgent(plan, agent, adviseOnMode)) };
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
