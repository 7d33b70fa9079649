// Terminals that put a person where a task works.
import * as vscode from 'vscode';
import { containerShell } from '../../engine/run/operations/container-shell';
import { openTask } from '../../engine/run/operations/open-task';
import { TASK_ABILITIES } from '../run-model/abilities';
import { taskTitle } from '../run-model/appearance';
import type { TaskInRun } from '../run-model/targets';
import type { Services } from '../services';
import { plain } from '../text';

/** Runs a program as the terminal's own process, so that no shell reads its arguments. */
function openWith([shellPath, ...shellArgs]: string[], options: vscode.TerminalOptions) {
  const terminal = vscode.window.createTerminal({
    ...{ shellPath, shellArgs, isTransient: true },
    ...options,
  });
  terminal.show();
  return terminal;
}

const closed = (terminal: vscode.Terminal) =>
  new Promise<void>((resolve) => {
    const listener = vscode.window.onDidCloseTerminal((each) => {
      if (each !== terminal) return;
      listener.dispose();
      resolve();
    });
  });

export const openWorktree = ({ task }: TaskInRun) =>
  task.worktree &&
  vscode.window.createTerminal({ name: plain(taskTitle(task)), cwd: task.worktree }).show();

export function openContainer({ view, task }: TaskInRun) {
  const { command, env } = containerShell(view, task.id);
  openWith(command, { name: plain(`${taskTitle(task)} (container)`), env });
}

/** By run and task. Two programs in one session would each overwrite what the other has said. */
const sessions = new Map<string, Promise<vscode.Terminal>>();

async function startSession({ view, task }: TaskInRun) {
  const { command, folder, env, session } = await openTask(view.spec.checkout, view.run, task.id);
  const message = session
    ? "What you spend here is outside the run's caps."
    : 'This agent keeps no session, so this is a shell in its worktree. Leave it with exit.';
  const name = plain(taskTitle(task));
  return openWith(command, { name, message, cwd: folder, env, strictEnv: true });
}

/** Opens the agent's own session, and when the person leaves it, offers to take what they changed. */
export async function openSession({ runs }: Services, target: TaskInRun) {
  const node = { run: target.view.run, task: target.task.id };
  const key = JSON.stringify(node);
  if (sessions.has(key)) return (await sessions.get(key))?.show();
  const starting = startSession(target);
  sessions.set(key, starting);
  await starting.then(closed).finally(() => sessions.delete(key));

  const task = runs.get(node.run)?.tasks.find(({ id }) => id === node.task);
  if (!task || !TASK_ABILITIES.session(task, target.view) || !TASK_ABILITIES.accept(task)) return;
  const buttons = { 'Accept…': 'acceptTask', 'Show Changes': 'showTaskChanges' };
  const choice = await vscode.window.showInformationMessage(
    plain(`Accept ${taskTitle(task)} to land its worktree as you have left it.`),
    ...(Object.keys(buttons) as (keyof typeof buttons)[]),
  );
  if (choice) await vscode.commands.executeCommand(`planloom.${buttons[choice]}`, node);
}
