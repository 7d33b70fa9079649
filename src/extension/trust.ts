import * as vscode from 'vscode';
import { inBackground } from './background';
import type { Command } from './services';

/**
 * Returns whether the workspace is trusted, and tells the user if it is not. Call this before
 * starting any process, including git.
 */
export function mayExecute(): boolean {
  if (!vscode.workspace.isTrusted) inBackground('Offering trust', offerTrust());
  return vscode.workspace.isTrusted;
}

export const trusted =
  (command: Command): Command =>
  (services, ...args) =>
    mayExecute() ? command(services, ...args) : undefined;

async function offerTrust() {
  const message = 'Planloom runs nothing until you trust this workspace.';
  if (await vscode.window.showWarningMessage(message, 'Manage Workspace Trust')) {
    await vscode.commands.executeCommand('workbench.trust.manage');
  }
}
