import { canReopen, inspectAgent, reopen } from '../../agents/inspect';
import { Refusal } from '../../base/refusal';
import { containerFile, INSIDE, readContainer } from '../../jobs/runners/container';
import { hostOf } from '../../jobs/runners/hosts/hosts';
import { quoteCommand } from '../../platform/shell';
import { usesContainers } from '../core/spec';
import { isUnapproved } from '../storage/runs';
import type { RunView, TaskView } from '../view/run-view';
import { showRun } from './runs';

/**
 * The command that opens a task's session or a shell in its worktree. A front end runs it in a
 * terminal.
 */
export interface Opening {
  run: string;
  task: string;
  agent: string;
  /** Null for an agent that keeps no session. The command is then the user's shell. */
  session: string | null;
  command: string[];
  /** The command as a person would type it. */
  line: string;
  folder: string;
  /**
   * The whole environment, without the variables that would point the agent at the user's checkout.
   */
  env: NodeJS.ProcessEnv;
}

/** Why a person cannot take the task over now. Null when they can. */
export function whyNotOpened({ status, spec }: RunView, task: TaskView): string | null {
  const { id, agent, state, worktree } = task;
  if (isUnapproved(spec))
    return 'This run was imported. Resume it once, to approve it on this machine.';
  if (task.manual) return `Task ${id} is for a person, so it has no agent.`;
  if (state === 'merged') return `Task ${id} has landed. Tell its agent what to change.`;
  if (state === 'running' || task.reviewing) return `Task ${id} is running. Stop it first.`;
  if (status === 'running' && state !== 'interrupted' && task.commands.includes('stop'))
    return `Task ${id} is about to go on by itself. Stop it first.`;
  if (!worktree)
    return `Task ${id} ${task.attempt > 0 ? 'has no worktree left' : 'has not started'}.`;
  if (!canReopen(agent, spec.config)) return null;
  const instead = `Edit its work in ${worktree}, or tell its agent what to change.`;
  if (usesContainers(spec.config))
    return `The session of task ${id} is in its container, where it cannot be opened. ${instead}`;
  return task.session ? null : `The agent of task ${id} has begun no session. ${instead}`;
}

/**
 * Returns the command that opens a task's session, or throws a `Refusal` that says why it cannot.
 * It starts nothing.
 */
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
  const { command, env } = reopen(agent, config, session, folder);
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

const SHELL = `cd ${INSIDE.worktree}; exec "$(command -v bash || echo sh)"`;

/** What a terminal runs to get a shell in a task's clone. `env` is added to the terminal's own. */
export function containerShell(
  { folder, tasks }: RunView,
  taskId: string,
): { command: string[]; env: Record<string, string> } {
  const name = tasks.find(({ id }) => id === taskId)?.container;
  const container = name ? readContainer(containerFile(folder, name)) : null;
  if (!container?.placement) throw new Refusal(`Task ${taskId} has no container now.`);
  const { host, placement } = container;
  const command = hostOf(host).exec(placement.target, ['sh', '-c', SHELL], { tty: true });
  return { command, env: host.clientEnv };
}
