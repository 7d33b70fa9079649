import { existsSync, realpathSync } from 'node:fs';
import * as vscode from 'vscode';
import { Refusal } from '../../engine/base/refusal';
import { positionsIn, type TextEdit } from '../../engine/base/text';
import { analyzePlan } from '../../engine/plan/analyze';
import { defaultConfig } from '../../engine/plan/config/parse-config';
import { planContext } from '../../engine/plan/disk/context';
import type { PlanContext } from '../../engine/plan/graph/graph';
import { parsePlan } from '../../engine/plan/parse';

const realPath = (path: string) => (existsSync(path) ? realpathSync.native(path) : path);

/** Git names a file by its real path, and the editor by the path that it was opened with. */
export const sameFile = (uri: vscode.Uri, file: string) =>
  uri.scheme === 'file' && realPath(uri.fsPath) === realPath(file);

export const openedAs = (file: string) =>
  vscode.workspace.textDocuments.find(({ uri }) => sameFile(uri, file));

export const documentOf = async (file: string) =>
  openedAs(file) ?? vscode.workspace.openTextDocument(vscode.Uri.file(file));

export const contextOf = ({ uri }: vscode.TextDocument): PlanContext =>
  uri.scheme === 'file' ? planContext(uri.fsPath).context : { config: defaultConfig() };

export const analyzeDocument = (plan: vscode.TextDocument) =>
  analyzePlan(parsePlan(plan.getText()), contextOf(plan));

export async function save(document: vscode.TextDocument | undefined) {
  if (document?.isDirty && !(await document.save())) {
    throw new Refusal(`${vscode.workspace.asRelativePath(document.uri)} could not be saved.`);
  }
}

/** The editor drops a byte order mark, and gives all lines one ending. */
const asEdited = (text: string) => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

/** Makes edits that were worked out on `text`, as one step that Undo takes back. */
export async function editDocument(document: vscode.TextDocument, text: string, edits: TextEdit[]) {
  const name = vscode.workspace.asRelativePath(document.uri);
  if (asEdited(document.getText()) !== asEdited(text)) {
    throw new Refusal(`${name} has changed since this edit was worked out, so it was not made.`);
  }
  // VS Code reports an empty edit as one that failed.
  if (edits.length === 0) return;
  const positionOf = positionsIn(text);
  const at = (offset: number) => {
    const { line, column } = positionOf(offset);
    return new vscode.Position(line - 1, column - 1);
  };
  const change = new vscode.WorkspaceEdit();
  for (const { span, text } of edits) {
    change.replace(document.uri, new vscode.Range(at(span.start), at(span.end)), asEdited(text));
  }
  if (!(await vscode.workspace.applyEdit(change))) throw new Refusal(`${name} cannot be edited.`);
}
