import { formatCost } from '../../engine/base/words';
import { critiquePlan, judgeable } from '../../engine/plan/critique/critique-plan';
import type { ModeAdvice } from '../../engine/run/operations/advise-on-mode';
import { askAgent } from '../ask-agent';
import { columnsOf, section } from '../output/layout';
import { print, printJson, type Line } from '../output/terminal';
import { verdictLines } from '../output/verdict';
import { openPlan, type OpenPlan } from '../plan';

type Advice = { agent: string } & ModeAdvice;

export default async function critique(file: string, options: { agent?: string; json?: boolean }) {
  const plan = openPlan(file);
  const analysis = judgeable(file, plan.text, plan.context);
  const { verdict, summary, reasons, fix } = critiquePlan(analysis, plan.context);
  if (!options.json) print(verdictLines({ verdict, summary, reasons }, columnsOf(process.stdout)));
  const advice = options.agent ? await secondOpinion(plan, options.agent) : null;
  if (options.json) {
    // `review` is the released name of this field.
    printJson({ file, mode: analysis.graph.mode, verdict, summary, reasons, fix, review: advice });
  } else if (advice) print(adviceLines(advice));
}

async function secondOpinion(plan: OpenPlan, agent: string): Promise<Advice> {
  const { adviseOnMode } = await import('../../engine/run/operations/advise-on-mode');
  return { agent, ...(await askAgent(plan, agent, adviseOnMode)) };
}

const adviceLines = (advice: Advice): Line[] =>
  section(`${advice.agent} says (cost: ${formatCost(advice.costUSD)})`, [
    ...verdictLines(advice, columnsOf(process.stdout) - 2),
    ...advice.scopes.map(({ workstream, add, remove, reason }) => {
      const changes = [
        ...add.map((path) => `add ${path}`),
        ...remove.map((path) => `remove ${path}`),
      ];
      return `Scope of ${workstream}: ${changes.join(', ')}. ${reason}`;
    }),
    ...advice.rejected.map((why) => `Left out: ${why}`),
  ]);
