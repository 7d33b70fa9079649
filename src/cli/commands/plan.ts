import { count, formatCost } from '../../engine/api/basics';
import { draftPlan, type DraftProgress, type DraftResult } from '../../engine/api/runs';
import { askLine, canAsk } from '../approval';
import { EXIT, interruptible, type ExitCode } from '../command';
import { print, printJson, section, shortPath, styled, tell, type Line } from '../output/terminal';

interface PlanOptions {
  from?: string;
  out?: string;
  agent?: string;
  json?: boolean;
}

export async function plan(idea: string[], { json, ...options }: PlanOptions): Promise<ExitCode> {
  const asks = canAsk() && !json;
  const result = await interruptible((signal) =>
    draftPlan({
      ...options,
      idea: idea.join(' '),
      signal,
      onProgress: progressPrinter(),
      ...(asks && {
        answer(question) {
          tell(['', [styled('bold', 'The agent asks: '), question]]);
          return askLine('Your answer: ', signal);
        },
        revise(written) {
          print(resultLines(written));
          return askLine('\nDescribe a change, or press Enter to keep the plan: ', signal);
        },
      }),
    }),
  );
  const { file, question } = result;
  if (json) printJson(result);
  else if (file && !asks) print(resultLines({ ...result, file }));
  if (question && !asks) tell([`The agent asks: ${question}`]);
  if (!file)
    tell([
      `No plan was written (cost: ${formatCost(result.costUSD)}). Run the command again, and add the answer to your idea.`,
    ]);
  else if (!json) tell(['', `Read it, and then run: planloom run ${shortPath(file)}`]);
  return file ? EXIT.done : EXIT.failed;
}

function progressPrinter() {
  let shown: Partial<DraftProgress> = {};
  return (progress: DraftProgress) => {
    const { agent, round, feedback, activity, costUSD } = progress;
    if (round !== shown.round) {
      const work =
        feedback.length > 0
          ? `is fixing ${count(feedback.length, 'finding')}`
          : 'is drafting, read-only';
      const spent = round > 1 ? ` (cost so far: ${formatCost(costUSD)})` : '';
      tell([`Round ${round}: ${agent} ${work}${spent}.`, ...feedback.map((each) => `  - ${each}`)]);
    }
    if (activity && activity !== shown.activity) tell([[styled('dim', `  ${activity}`)]]);
    shown = progress;
  };
}

const resultLines = ({
  file,
  shape,
  rounds,
  costUSD,
  warnings,
  uncovered,
}: DraftResult & { file: string }): Line[] => [
  `Wrote ${shortPath(file)}: ${shape}. It took ${count(rounds, 'round')} (cost: ${formatCost(costUSD)}).`,
  ...section('Warnings', warnings),
  ...section(
    'No task seems to cover',
    uncovered.map((each) => `- ${each}`),
  ),
];
