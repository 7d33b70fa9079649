import { existsSync, realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { positionsIn, Refusal, type Problem, type TextEdit } from '../../engine/api/basics';
import {
  analyzePlan,
  defaultConfig,
  parsePlan,
  planContext,
  type PlanContext,
} from '../../engine/api/plans';

const realPath = (path: string) => (existsSync(path) ? realpathSync.native(path) : path);

/** Compares real paths, because git resolves symbolic links and the editor does not. */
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

const OTHER_SAVE_MS = 15_000;

/**
 * Waits for a save that is already under way, such as an auto save. VS Code refuses a second save
 * while the first one runs its formatters and other participants, and reports that as a failure.
 */
async function isSavedMeanwhile(document: vscode.TextDocument) {
  const deadline = Date.now() + OTHER_SAVE_MS;
  while (document.isDirty && Date.now() < deadline) await sleep(50);
  return !document.isDirty;
}

export async function save(document: vscode.TextDocument | undefined) {
  if (document?.isDirty && !(await document.save()) && !(await isSavedMeanwhile(document))) {
    throw new Refusal(`${vscode.workspace.asRelativePath(document.uri)} could not be saved.`);
  }
}

/** Normalises text for comparison, since the editor drops a BOM and unifies line endings. */
const asEdited = (text: string) => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

/** Applies edits that were computed for `text`, as a single undo step. */
export async function editDocument(document: vscode.TextDocument, text: string, edits: TextEdit[]) {
  const name = vscode.workspace.asRelativePath(document.uri);
  if (asEdited(document.getText()) !== asEdited(text)) {
    throw new Refusal(
      `${name} has changed since this edit was prepared, so the edit was not applied.`,
    );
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

/**
 * Shows a position in an editor that already has the document, or else in a column that does not
 * cover the webview `from`.
 */
export async function reveal(
  document: vscode.TextDocument,
  position: vscode.Position,
  from?: vscode.WebviewPanel,
) {
  const { One, Beside } = vscode.ViewColumn;
  const showing = vscode.window.visibleTextEditors.find((each) => each.document === document);
  const selection = new vscode.Range(position, position);
  const editor = await vscode.window.showTextDocument(document, {
    viewColumn: showing?.viewColumn ?? (from && (from.viewColumn === One ? Beside : One)),
    selection,
  });
  editor.revealRange(selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

export async function goToPlace(place: Required<Problem>['place'], from?: vscode.WebviewPanel) {
  const position = new vscode.Position(place.line - 1, place.column - 1);
  await reveal(await documentOf(place.file), position, from);
}

/** Finds the task in the text as it is now, which may have moved since the page was drawn. */
export async function goToTask(plan: vscode.TextDocument, id: string, from: vscode.WebviewPanel) {
  const task = analyzeDocument(plan).graph.tasks.find((each) => each.id === id);
  if (!task) throw new Refusal(`The plan no longer has a task ${id}.`);
  await reveal(plan, plan.positionAt(task.heading.start), from);
}
