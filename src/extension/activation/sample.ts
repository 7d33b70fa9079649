import { dirname, join, relative } from 'node:path';
import * as vscode from 'vscode';

const GREETED = 'planloom.sampleGreeted';

export const samplesFolder = ({ globalStorageUri }: vscode.ExtensionContext) =>
  join(globalStorageUri.fsPath, 'samples');

/** Opens the plan in a sample's first window, since opening a folder cannot name a file too. */
export async function showSamplePlan(context: vscode.ExtensionContext) {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  if (!folder || relative(samplesFolder(context), dirname(folder.fsPath))) return;
  if (context.workspaceState.get(GREETED)) return;
  await context.workspaceState.update(GREETED, true);
  await vscode.window.showTextDocument(vscode.Uri.joinPath(folder, 'plan.md'), { preview: false });
}
