import * as vscode from 'vscode';
import { Refusal, type Problem } from '../../engine/base/refusal';
import { analyzeDocument, documentOf } from './document';

/** Uses the editor that shows the document already. Otherwise it never covers the page in `from`. */
export async function reveal(
  document: vscode.TextDocument,
  position: vscode.Position,
  from: vscode.WebviewPanel,
) {
  const { One, Beside } = vscode.ViewColumn;
  const showing = vscode.window.visibleTextEditors.find((each) => each.document === document);
  const selection = new vscode.Range(position, position);
  const editor = await vscode.window.showTextDocument(document, {
    viewColumn: showing?.viewColumn ?? (from.viewColumn === One ? Beside : One),
    selection,
  });
  editor.revealRange(selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

export async function goToPlace(place: Required<Problem>['place'], from: vscode.WebviewPanel) {
  const position = new vscode.Position(place.line - 1, place.column - 1);
  await reveal(await documentOf(place.file), position, from);
}

/** Finds the task in the text as it is now, which may have moved since the page was drawn. */
export async function goToTask(plan: vscode.TextDocument, id: string, from: vscode.WebviewPanel) {
  const task = analyzeDocument(plan).graph.tasks.find((each) => each.id === id);
  if (!task) throw new Refusal(`The plan no longer has a task ${id}.`);
  await reveal(plan, plan.positionAt(task.heading.start), from);
}
