import * as vscode from 'vscode';
import { Refusal } from '../../engine/api/basics';
import { logFailure } from '../../engine/api/log';
import { looksLikePlan, OTHER_PLAN_FILES, parsePlan } from '../../engine/api/plans';
import { EDITABLE_SCHEMES, isPlanDocument, mayHoldPlan } from '../activation/plans';
import { plain } from '../text';

/** Menus pass a URI, code lenses pass it as a string, and the Command Palette passes nothing. */
export type PlanArgument = vscode.Uri | string | undefined;

const MOST_FILES = 2000;
const PLAN_FILES = `**/{*.md,${OTHER_PLAN_FILES.join(',')}}`;
const NOT_PLANS = '**/{node_modules,.git,.claude/worktrees,.claude/run-state}/**';

const chosen = new vscode.EventEmitter<vscode.TextDocument>();

/** Fires when the user runs a plan command on a document that does not look like a plan. */
export const onDidChooseLoosePlan = chosen.event;

/** The plan that a command is about: the one given, else the one in view, else the user's pick. */
export async function choosePlan(given: PlanArgument): Promise<vscode.TextDocument | undefined> {
  const plan = await findPlan(given);
  if (plan && !isPlanDocument(plan)) chosen.fire(plan);
  return plan;
}

async function findPlan(given: PlanArgument): Promise<vscode.TextDocument | undefined> {
  const uri = typeof given === 'string' ? vscode.Uri.parse(given) : given;
  if (uri instanceof vscode.Uri && EDITABLE_SCHEMES.includes(uri.scheme)) {
    return vscode.workspace.openTextDocument(uri);
  }
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const editors = activeTextEditor ? [activeTextEditor] : visibleTextEditors;
  const inView = editors.map(({ document }) => document).find(isPlanDocument);
  if (inView) return inView;
  const active = activeTextEditor?.document;
  if (active && mayHoldPlan(active) && parsePlan(active.getText()).tasks.length > 0) return active;
  const picked = await vscode.window.showQuickPick(workspacePlans(), {
    placeHolder: 'Choose a plan',
    matchOnDescription: true,
  });
  return picked && (await vscode.window.showTextDocument(picked.uri)).document;
}

/** The workspace's plans, the latest edited first. */
async function workspacePlans() {
  const { fs } = vscode.workspace;
  // Unsaved documents are listed from memory, since a new plan's text may not be on disk yet.
  const open = vscode.workspace.textDocuments.filter(
    (document) => document.isDirty && isPlanDocument(document),
  );
  const plans = open.map(({ uri }) => ({ uri, mtime: Date.now() }));
  for (const uri of await vscode.workspace.findFiles(PLAN_FILES, NOT_PLANS, MOST_FILES)) {
    if (open.some((document) => document.uri.toString() === uri.toString())) continue;
    // A file that cannot be read is no candidate.
    const bytes = await fs.readFile(uri).then(undefined, logFailure(`Reading ${uri.fsPath}`));
    if (!bytes || !looksLikePlan(new TextDecoder().decode(bytes), uri.path)) continue;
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
