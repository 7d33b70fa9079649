import * as vscode from 'vscode';
import { logFailure } from '../../engine/base/log';
import { Refusal } from '../../engine/base/refusal';
import { looksLikePlan } from '../../engine/plan/detect';
import { EDITABLE_SCHEMES } from '../activation/plans';
import { plain } from '../text';

/** Menus pass a URI, code lenses its string, and the palette nothing. */
export type PlanArgument = vscode.Uri | string | undefined;

const MOST_FILES = 2000;
const NOT_PLANS = '**/{node_modules,.git,.claude/worktrees,.claude/run-state}/**';

export const isPlanDocument = (document: vscode.TextDocument) =>
  document.languageId === 'markdown' &&
  EDITABLE_SCHEMES.includes(document.uri.scheme) &&
  looksLikePlan(document.getText());

/** The plan that a command is about: the one given, else the one in view, else the user's pick. */
export async function choosePlan(given: PlanArgument): Promise<vscode.TextDocument | undefined> {
  const uri = typeof given === 'string' ? vscode.Uri.parse(given) : given;
  if (uri instanceof vscode.Uri && EDITABLE_SCHEMES.includes(uri.scheme)) {
    return vscode.workspace.openTextDocument(uri);
  }
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const editors = activeTextEditor ? [activeTextEditor] : visibleTextEditors;
  const inView = editors.map(({ document }) => document).find(isPlanDocument);
  if (inView) return inView;
  const picked = await vscode.window.showQuickPick(workspacePlans(), {
    placeHolder: 'Choose a plan',
    matchOnDescription: true,
  });
  return picked && (await vscode.window.showTextDocument(picked.uri)).document;
}

/** The workspace's plans, the latest edited first. */
async function workspacePlans() {
  const { fs } = vscode.workspace;
  // Their text may not be on the disk yet, as that of a new plan is not.
  const open = vscode.workspace.textDocuments.filter(
    (document) => document.isDirty && isPlanDocument(document),
  );
  const plans = open.map(({ uri }) => ({ uri, mtime: Date.now() }));
  for (const uri of await vscode.workspace.findFiles('**/*.md', NOT_PLANS, MOST_FILES)) {
    if (open.some((document) => document.uri.toString() === uri.toString())) continue;
    // A file that cannot be read is no candidate.
    const bytes = await fs.readFile(uri).then(undefined, logFailure(`Reading ${uri.fsPath}`));
    if (!bytes || !looksLikePlan(new TextDecoder().decode(bytes))) continue;
    const { mtime } = await fs.stat(uri);
    plans.push({ uri, mtime });
  }
  if (plans.length === 0) {
    throw new Refusal('This workspace has no plan. Write one with "Planloom: New Plan".');
  }
  return plans
    .sort((a, b) => b.mtime - a.mtime)
    .map(({ uri }) => ({ label: plain(vscode.workspace.asRelativePath(uri)), uri }));
}
