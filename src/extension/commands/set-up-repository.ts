import * as vscode from 'vscode';
import { Refusal } from '../../engine/base/refusal';
import { setUp } from '../set-up';

export async function setUpRepository() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Refusal('Open a git repository, then set it up.');
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  const file = folder && (await setUp(folder.uri.fsPath));
  if (file) await vscode.window.showTextDocument(vscode.Uri.file(file));
}
