import { join } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_FILE } from '../engine/api/basics';
import { documentOf, editDocument } from './plans/document';

/** Edits the config in the editor, where it can be undone. Creates the file if there is none. */
export async function editConfig(checkout: string, change: (text: string) => string) {
  const file = join(checkout, CONFIG_FILE);
  const create = new vscode.WorkspaceEdit();
  create.createFile(vscode.Uri.file(file), { ignoreIfExists: true });
  await vscode.workspace.applyEdit(create);
  const config = await documentOf(file);
  const text = config.getText();
  await editDocument(config, text, [{ span: { start: 0, end: text.length }, text: change(text) }]);
}
