import { posix } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_FILE } from '../../engine/api/basics';
import { isOtherPlanFile, looksLikePlan } from '../../engine/api/plans';

export const EDITABLE_SCHEMES = ['file', 'untitled'];
const TYPING_PAUSE_MS = 300;

export const mayHoldPlan = ({ languageId, uri }: vscode.TextDocument) =>
  EDITABLE_SCHEMES.includes(uri.scheme) && (languageId === 'markdown' || isOtherPlanFile(uri.path));

export const isPlanDocument = (document: vscode.TextDocument) =>
  mayHoldPlan(document) && looksLikePlan(document.getText(), document.uri.path);

const isConfig = ({ uri }: vscode.TextDocument) => posix.basename(uri.path) === CONFIG_FILE;

/**
 * Keeps the context key `planloom.plans` up to date for the menus, and calls `onNeeded` whenever a
 * plan or the config is opened or a plan is edited.
 */
export function watchPlans(onNeeded: () => void): vscode.Disposable {
  const plans = new Set<vscode.TextDocument>();
  const edited = new Set<vscode.TextDocument>();
  let pause: NodeJS.Timeout | undefined;

  function look(document: vscode.TextDocument) {
    if (!EDITABLE_SCHEMES.includes(document.uri.scheme)) return;
    const known = plans.size;
    if (!document.isClosed && isPlanDocument(document)) plans.add(document);
    else plans.delete(document);
    if (plans.size !== known) {
      // A menu's `resourcePath` is `fsPath` in a local window, and `path` in a remote one.
      const paths = [...plans].flatMap(({ uri }) => [uri.fsPath, uri.path]);
      void vscode.commands.executeCommand('setContext', 'planloom.plans', paths);
    }
    if (plans.has(document) || isConfig(document)) onNeeded();
  }

  function lookSoon({ document }: vscode.TextDocumentChangeEvent) {
    if (!mayHoldPlan(document)) return;
    edited.add(document);
    clearTimeout(pause);
    pause = setTimeout(() => {
      edited.forEach(look);
      edited.clear();
    }, TYPING_PAUSE_MS);
  }

  vscode.workspace.textDocuments.forEach(look);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(look),
    vscode.workspace.onDidCloseTextDocument(look),
    vscode.workspace.onDidChangeTextDocument(lookSoon),
    { dispose: () => clearTimeout(pause) },
  );
}
