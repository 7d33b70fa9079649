import { protectedWriteWarning, runsScripts } from '../../agents/inspect';
import { unique } from '../../base/collections';
import type { Problem } from '../../base/refusal';
import { formatCost, listOf } from '../../base/words';
import type { Git } from '../../git/git';
import { ignoreRules } from '../../git/ignored-files';
import { nestedRepositories } from '../../git/submodules';
import { CONFIG_FILE } from '../../plan/config/config';
import { covers, isGlob, isOutsideRepository, ROOT } from '../../plan/paths';
import { passesCap, runLimitUSD } from '../core/budget';
import type { RunSpec, RunTask } from '../core/spec';
import { landsThoughIgnored } from '../worktrees/ignored-work';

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

/** The tasks that write in another repository inside the checkout, where a run cannot land work. */
export async function nestedObstacles(git: Git, planFile: string, tasks: RunTask[]) {
  const nested = await nestedRepositories(
    git,
    tasks.flatMap(({ writes }) => writes),
  );
  return tasks.flatMap(({ id, line, writes }): Problem[] => {
    const reached = nested.filter((folder) => writes.some((path) => covers(folder, path)));
    if (reached.length === 0) return [];
    const message = `Task ${id} writes in ${listOf(reached)}, which is a separate git repository. A run works on one repository, so its agent would not see that code, and its work would land in the parent. Write a plan for each repository, and run it there.`;
    return [{ message, place: { file: planFile, line, column: 1 } }];
  });
}

/** Declared files that git ignores, each with the rule and with what will become of it. */
export async function ignoredWarnings(git: Git, { planFile }: RunSpec, tasks: RunTask[]) {
  const isPlain = (path: string) => !isGlob(path) && !isOutsideRepository(path) && path !== ROOT;
  const paths = unique(tasks.flatMap(({ writes }) => writes)).filter(isPlain);
  const rules = await ignoreRules(git, paths);
  return tasks.flatMap((task): Problem[] => {
    const ignored = task.writes.filter((path) => rules.has(path));
    return [true, false].flatMap((lands) => {
      const files = ignored.filter((path) => landsThoughIgnored(path) === lands);
      if (files.length === 0) return [];
      const by = listOf(unique(files.flatMap((path) => rules.get(path) ?? [])));
      const fate = lands
        ? 'As it is source code, it will land all the same.'
        : 'What the task writes there will be saved, and may not land. To have it land, change that rule.';
      const message = `Task ${task.id}: Git ignores ${listOf(files)}, by ${by}. ${fate}`;
      return { message, place: { file: planFile, line: task.line, column: 1 } };
    });
  });
}

/**
 * The uncommitted paths that a run will not see. The plan and the config do not count, since the
 * run reads those from disk.
 */
export async function unseenAmong(git: Git, dirty: string[], planPath: string | null) {
  const seen = [planPath, CONFIG_FILE];
  // Git lists an untracked folder instead of its files. That folder does not count if it holds only
  // the plan.
  const folder = dirty.find((path) => path.endsWith('/') && planPath?.startsWith(path));
  if (folder) {
    const untracked = ['ls-files', '-z', '--others', '--exclude-standard', '--'];
    const files = await git.list([...untracked, `:(literal)${folder}`]);
    if (files.every((file) => file === planPath)) seen.push(folder);
  }
  return dirty.filter((path) => !seen.includes(path));
}
