import { protectedWriteWarning, runsScripts } from '../../agents/inspect';
import { formatCost } from '../../base/format';
import type { Problem } from '../../base/refusal';
import { passesCap, runLimitUSD } from '../core/budget';
import type { RunSpec, RunTask } from '../core/spec';

/** What is likely to go wrong in this run, beyond what is wrong with its plan. */
export function runWarnings(
  { config, planFile }: RunSpec,
  tasks: RunTask[],
  estimateUSD: number,
): Problem[] {
  const limit = runLimitUSD(config);
  const general = [
    limit !== null &&
      estimateUSD > limit &&
      `The estimates add up to ${formatCost(estimateUSD)}, which exceeds the run's budget of ${formatCost(limit)}. The run may halt before its end.`,
  ];
  const ofTask = (task: RunTask) => [
    protectedWriteWarning(task.agent, task.writes, config),
    passesCap(config, task.estimateUSD) &&
      `Its estimate of ${formatCost(task.estimateUSD)} is above perSubagentUSD, so it will be refused.`,
    runsScripts(task.agent) &&
      task.scripts.length === 0 &&
      'It has no sh or bash code block for the shell agent to run.',
  ];
  return [
    ...general.flatMap((message) => (message ? { message } : [])),
    ...tasks.flatMap((task) => {
      const place = { file: planFile, line: task.line, column: 1 };
      return ofTask(task).flatMap((text) =>
        text ? { message: `Task ${task.id}: ${text}`, place } : [],
      );
    }),
  ];
}
