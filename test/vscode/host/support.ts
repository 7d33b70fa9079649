import * as vscode from 'vscode';
import { writeFiles } from '../../support/repo';

export const root = vscode.workspace.workspaceFolders[0].uri;

export const extension = vscode.extensions.getExtension('planloom.planloom');

/** Opens a file of the workspace, writing it first if `text` is given. */
export function show(path, text?) {
  if (text !== undefined) writeFiles(root.fsPath, { [path]: text });
  return vscode.window.showTextDocument(vscode.Uri.joinPath(root, path));
}
