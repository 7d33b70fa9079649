import { formatCost } from '../../engine/api/basics';
import { critiquePlan, judgeable } from '../../engine/api/plans';
import type { ModeAdvice } from '../../engine/api/runs';
import { verdictLines } from '../output/diagnostics';
import { columnsOf, print, printJson, section, type Line } from '../output/terminal';
import { openPlan, type OpenPlan } from '../plan';

type Advice = { agent: string } & ModeAdvice;

export async function critique(file: string, options: { agent?: string; json?: boolean }) {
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
  const { askAboutMode } = await import('../ask-agent');
  return { agent, ...(await askAboutMode(plan, agent)) };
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
