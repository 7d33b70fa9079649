import { dirname, join, relative } from 'node:path';
import * as vscode from 'vscode';

const GREETED = 'planloom.sampleGreeted';

export const samplesFolder = ({ globalStorageUri }: vscode.ExtensionContext) =>
  join(globalStorageUri.fsPath, 'samples');

/**
 * Opens the sample's plan the first time that its folder is opened, because `vscode.openFolder`
 * cannot open a file as well.
 */
export async function showSamplePlan(context: vscode.ExtensionContext) {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  if (!folder || relative(samplesFolder(context), dirname(folder.fsPath))) return;
  if (context.workspaceState.get(GREETED)) return;
  await context.workspaceState.update(GREETED, true);
  await vscode.window.showTextDocument(vscode.Uri.joinPath(folder, 'plan.md'), { preview: false });
}
