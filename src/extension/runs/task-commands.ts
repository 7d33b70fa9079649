import * as vscode from 'vscode';
import { documentUri } from '../documents/documents';
import { scrollToEnd } from '../documents/follow-logs';
import { analyzeDocument, documentOf } from '../plans/document';
import type { TaskInRun } from '../run-model/targets';

/** Finds the task in the plan as it is now. If it is gone, uses the line that the run recorded. */
export async function goToTask({ view, task }: TaskInRun) {
  const plan = await documentOf(view.spec.planFile);
  const isTask = ({ id }: { id: string }) => id === task.id;
  const heading = analyzeDocument(plan).graph.tasks.find(isTask)?.heading;
  const line = heading
    ? plan.positionAt(heading.start).line
    : (view.spec.tasks.find(isTask)?.line ?? 1) - 1;
  const selection = new vscode.Range(line, 0, line, 0);
  const showing = vscode.window.visibleTextEditors.find(({ document }) => document === plan);
  await vscode.window.showTextDocument(plan, { selection, viewColumn: showing?.viewColumn });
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
