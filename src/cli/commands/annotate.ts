import { count, formatCost, isError } from '../../engine/api/basics';
import { analyzeForAnnotating, annotatePlan } from '../../engine/api/plans';
import { printable, tell } from '../output/terminal';
import { openPlan, rewritePlan, type OpenPlan } from '../plan';

export async function annotate(file: string, options: { write?: boolean; agent?: string }) {
  const plan = openPlan(file);
  const errors = analyzeForAnnotating(plan.text, plan.context).diagnostics.filter(isError).length;
  const { text, tiersBefore, tiersAfter } = options.agent
    ? await withAdvice(plan, options.agent)
    : annotatePlan(plan.text, plan.context);
  const changed = text !== plan.text;
  // Into a pipe or a file goes the plan itself, byte for byte.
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
