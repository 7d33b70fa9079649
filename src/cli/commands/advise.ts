import { count, formatCost, isError } from '../../engine/api/basics';
import {
  analyzeForAnnotating,
  annotatePlan,
  critiquePlan,
  judgeable,
} from '../../engine/api/plans';
import type { ModeAdvice } from '../../engine/api/runs';
import { verdictLines } from '../output/diagnostics';
import {
  columnsOf,
  print,
  printable,
  printJson,
  section,
  tell,
  type Line,
} from '../output/terminal';
import { openPlan, rewritePlan, type OpenPlan } from '../plan';

export async function annotate(file: string, options: { write?: boolean; agent?: string }) {
  const plan = openPlan(file);
  const errors = analyzeForAnnotating(plan.text, plan.context).diagnostics.filter(isError).length;
  const { text, tiersBefore, tiersAfter } = options.agent
    ? await withAdvice(plan, options.agent)
    : annotatePlan(plan.text, plan.context);
  const changed = text !== plan.text;
  // Control codes are escaped only for a terminal. A pipe or a file gets the plan byte for byte.
  if (!options.write) process.stdout.write(process.stdout.isTTY ? printable(text) : text);
  else if (changed) rewritePlan(file, plan.text, text);
  const tiers = `${count(tiersBefore.length, 'tier')} before, ${tiersAfter.length} after`;
  const outcome = options.write ? 'Written.' : 'Pass --write to save it.';
  tell([changed ? `${file}: ${tiers}. ${outcome}` : `${file}: nothing to add.`]);
  if (errors > 0) tell([`It had ${count(errors, 'error')} already: see \`planloom check\`.`]);
}

async function withAdvice(plan: OpenPlan, agent: string) {
  const { askAboutEdges } = await import('../ask-agent');
  const advice = await askAboutEdges(plan, agent);
  tell([
    `${agent} made ${count(advice.changes.length, 'change')}. Cost: ${formatCost(advice.costUSD)}.`,
    ...advice.changes.map(
      ({ task, need, action, reason }) =>
        `  Task ${task} ${action === 'add' ? 'needs' : 'does not need'} Task ${need}: ${reason}`,
    ),
    ...advice.rejected.map((why) => `  Left out: ${why}`),
  ]);
  return advice;
}

type Advice = { agent: string } & ModeAdvice;

export async function critique(file: string, options: { agent?: string; json?: boolean }) {
  const plan = openPlan(file);
  const analysis = judgeable(file, plan.text, plan.context);
  const { verdict, summary, reasons, fix } = critiquePlan(analysis, plan.context);
  if (!options.json) print(verdictLines({ verdict, summary, reasons }, columnsOf(process.stdout)));
  const advice = options.agent ? await secondOpinion(plan, options.agent) : null;
  if (options.json) {
    // The field is named `review` because that name is part of the documented JSON output.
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
