import { canReopen, inspectAgent, reopen } from '../../agents/inspect';
import { Refusal } from '../../base/refusal';
import { quoteCommand } from '../../platform/shell';
import { whyNotOpened, type Opening } from '../view/opening';
import { showRun } from './runs';

/** How to open a task's session for a person, or a refusal with the cause. It starts nothing. */
export async function openTask(
  path: string,
  runId: string | undefined,
  taskId: string,
): Promise<Opening> {
  const view = await showRun(path, runId);
  const { config, checkout } = view.spec;
  const task = view.tasks.find(({ id }) => id === taskId);
  if (!task) throw new Refusal(`Run ${view.run} has no task ${taskId}.`);
  const { agent, worktree: folder } = task;
  const session = (canReopen(agent, config) && task.session?.id) || null;
  const problem =
    whyNotOpened(view, task) ?? (session && (await inspectAgent(agent, config, checkout)).problem);
  if (problem || !folder) throw new Refusal(problem ?? `Task ${taskId} has no worktree.`);
  const { command, env } = reopen(agent, config, session);
  return {
    run: view.run,
    task: taskId,
    agent,
    session,
    command,
    line: quoteCommand(command),
    folder,
    env,
  };
}
