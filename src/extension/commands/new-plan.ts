import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { topicOf } from '../../engine/base/names';
import { PLAN_BODY } from '../plans/template';

const USUAL_FOLDER = 'docs/plans';
const FOLDERS = [USUAL_FOLDER, 'plans', 'docs/superpowers/plans'];

export async function newPlan() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const workspace = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  if (!workspace && folders.length > 1) return;
  const typed = await vscode.window.showInputBox({
    title: 'New Plan',
    prompt: 'The title also names the file and the branch',
    placeHolder: 'Export invoices',
    validateInput: (value) => (value.trim() ? undefined : 'Give the plan a title.'),
  });
  if (!typed) return;
  const title = typed.trim();
  const plan = workspace
    ? await createFile(workspace.uri, title)
    : await vscode.workspace.openTextDocument({ language: 'markdown' });
  const editor = await vscode.window.showTextDocument(plan, { preview: false });
  const snippet = new vscode.SnippetString().appendText(`# ${title}\n`);
  snippet.value += PLAN_BODY;
  await editor.insertSnippet(snippet);
}

/** Creates an empty file, under a free name, in the folder where the workspace keeps its plans. */
async function createFile(root: vscode.Uri, title: string) {
  const at = (...parts: string[]) => vscode.Uri.joinPath(root, ...parts);
  const folder = FOLDERS.find((each) => existsSync(at(each).fsPath)) ?? USUAL_FOLDER;
  // Swedish writes the local date as YYYY-MM-DD.
  const stem = `${new Date().toLocaleDateString('sv')}-${topicOf(title)}`;
  let uri = at(folder, `${stem}.md`);
  for (let copy = 2; existsSync(uri.fsPath); copy++) uri = at(folder, `${stem}-${copy}.md`);
  await vscode.workspace.fs.writeFile(uri, new Uint8Array());
  return vscode.workspace.openTextDocument(uri);
}
