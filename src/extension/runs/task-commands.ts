import * as vscode from 'vscode';
import { containerShell, openTask } from '../../engine/api/runs';
import { documentUri, scrollToEnd } from '../documents/documents';
import { analyzeDocument, documentOf, reveal } from '../plans/document';
import { TASK_ABILITIES } from '../run-model/abilities';
import { taskTitle } from '../run-model/appearance';
import { planIdOf } from '../run-model/nodes';
import type { TaskInRun } from '../run-model/targets';
import type { Services } from '../services';
import { plain } from '../text';
import { notify } from './notifications';

/** Finds the task in the plan as it is now. If it is gone, uses the line that the run recorded. */
export async function goToTask({ view, task }: TaskInRun) {
  const plan = await documentOf(view.spec.planFile);
  const planId = planIdOf(view, task.id);
  const heading = analyzeDocument(plan).graph.tasks.find(({ id }) => id === planId)?.heading;
  const line = heading
    ? plan.positionAt(heading.start).line
    : (view.spec.tasks.find(({ id }) => id === task.id)?.line ?? 1) - 1;
  await reveal(plan, new vscode.Position(line, 0));
}

export async function showLog(name: string, log: string | null) {
  if (!log) return;
  scrollToEnd(await vscode.window.showTextDocument(documentUri(`${name}.log`, { log })));
}

export const openWorktree = ({ task: { worktree } }: TaskInRun) =>
  worktree &&
  vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(worktree), {
    forceNewWindow: true,
    noRecentEntry: true,
  });

export const revealWorktree = ({ task: { worktree } }: TaskInRun) =>
  worktree && vscode.commands.executeCommand('revealFileInOS', vscode.Uri.file(worktree));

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

export const openTerminal = ({ task }: TaskInRun) =>
  task.worktree &&
  vscode.window.createTerminal({ name: plain(taskTitle(task)), cwd: task.worktree }).show();

export function openContainer({ view, task }: TaskInRun) {
  const { command, env } = containerShell(view, task.id);
  openWith(command, { name: plain(`${taskTitle(task)} (container)`), env });
}

/**
 * The open session terminals, keyed by run and task. Each task gets only one, because two processes
 * in one agent session would overwrite each other's history.
 */
const sessions = new Map<string, Promise<vscode.Terminal>>();

async function startSession({ view, task }: TaskInRun) {
  const { command, folder, env, session } = await openTask(view.spec.checkout, view.run, task.id);
  const message = session
    ? "What you spend here is outside the run's caps."
    : 'This agent keeps no session, so this is a shell in its worktree. Leave it with exit.';
  const name = plain(taskTitle(task));
  return openWith(command, { name, message, cwd: folder, env, strictEnv: true });
}

/** Opens the agent's own session. When the user closes it, this offers to accept the task. */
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
  const message = `Accept ${taskTitle(task)} to land its worktree as you have left it.`;
  await notify('showInformationMessage', message, node, buttons);
}
