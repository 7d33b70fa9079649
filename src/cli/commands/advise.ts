import { count, formatCost, isError } from '../../engine/api/basics';
import {
  analyzeForAnnotating,
  annotatePlan,
  critiquePlan,
  judgeable,
} from '../../engine/api/plans';
// The rest of `api/runs` is slow to load, so it is imported only when `--agent` is given.
import type { AdviceRequest, ModeAdvice } from '../../engine/api/runs';
import { interruptible } from '../command';
import { verdictLines } from '../output/diagnostics';
import {
  columnsOf,
  print,
  printable,
  printJson,
  section,
  styled,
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

/** Asks an agent for its read-only opinion, and says what it is doing meanwhile. */
function askAgent<T>(
  { text, context }: OpenPlan,
  agent: string,
  advise: (request: AdviceRequest) => Promise<T>,
): Promise<T> {
  tell([`Asking ${agent}, read-only.`]);
  let told: string | null = null;
  const onProgress: AdviceRequest['onProgress'] = ({ activity }) => {
    if (activity && activity !== told) tell([[styled('dim', `  ${activity}`)]]);
    told = activity;
  };
  return interruptible((signal) => advise({ text, context, agent, signal, onProgress }));
}

async function withAdvice(plan: OpenPlan, agent: string) {
  const { adviseOnEdges } = await import('../../engine/api/runs');
  const advice = await askAgent(plan, agent, adviseOnEdges);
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
  const { adviseOnMode } = await import('../../engine/api/runs');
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
