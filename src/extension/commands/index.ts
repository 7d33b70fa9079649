import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { Refusal, topicOf } from '../../engine/api/basics';
import { debug } from '../../engine/api/log';
import { createSample } from '../../engine/api/runs';
import { samplesFolder } from '../activation/sample';
import { openManual } from '../errors';
import { showGraphOf } from '../graph/view';
import { choosePlan, type PlanArgument } from '../plans/choose';
import { previewAnnotations, previewCritique } from '../preview/advice';
import type { Command, Services } from '../services';
import { setUp } from '../set-up';
import { trusted } from '../trust';
import { runPlan, runSome, runUpTo } from './run-plan';

async function annotatePlan(_: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (plan) await previewAnnotations(plan);
}

async function critiquePlan(_: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (plan) await previewCritique(plan);
}

/** A snippet of a plan in which two tasks run at once and a third waits for both. */
const PLAN_BODY = `
\${1:Say what this plan achieves, and any rule that every task must follow. Every agent reads this.}

### Task 1: \${2:Build the first part}

**Files:**
- Create: \`\${3:src/first.ts}\`

**depends_on:** none

- [ ] \${4:Say what to do, and how to tell that it works}

### Task 2: \${5:Build the second part}

**Files:**
- Create: \`\${6:src/second.ts}\`

**depends_on:** none

- [ ] \${7:Say what to do, and how to tell that it works}

### Task 3: \${8:Join them}

**Files:**
- Create: \`\${9:src/both.ts}\`

**depends_on:** Task 1, Task 2

- [ ] \${10:Say what to do, and how to tell that it works}
`;

const USUAL_FOLDER = 'docs/plans';
const FOLDERS = [USUAL_FOLDER, 'plans', 'docs/superpowers/plans'];

async function newPlan() {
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

const openTutorial = () => openManual('tutorial.md');

async function setUpRepository() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Refusal('Open a git repository, then set it up.');
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  const file = folder && (await setUp(folder.uri.fsPath));
  if (file) await vscode.window.showTextDocument(vscode.Uri.file(file));
}

async function showGraph({ runs }: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (!plan) return;
  if (!vscode.window.visibleTextEditors.some(({ document }) => document === plan)) {
    await vscode.window.showTextDocument(plan, { viewColumn: vscode.ViewColumn.One });
  }
  showGraphOf(plan, runs);
}

/** Brings the view back after a reload, or closes it if its plan is gone. */
export async function restoreGraph(
  { runs }: Services,
  panel: vscode.WebviewPanel,
  state: { plan?: string } | undefined,
) {
  try {
    const plan = await vscode.workspace.openTextDocument(vscode.Uri.parse(state?.plan ?? '', true));
    showGraphOf(plan, runs, panel);
  } catch (error) {
    debug('Restoring the graph view failed', error);
    panel.dispose();
  }
}

let opening: Promise<unknown> | undefined;

async function open(context: vscode.ExtensionContext) {
  const source = context.asAbsolutePath('examples/sample');
  const root = vscode.Uri.file(await createSample(source, samplesFolder(context)));
  await vscode.commands.executeCommand('vscode.openFolder', root, { forceNewWindow: true });
}

/** A double click opens one sample. */
const trySample = ({ context }: Services) =>
  (opening ??= open(context).finally(() => (opening = undefined)));

/** One entry for each command in package.json. */
export const commands: Record<string, Command> = {
  'planloom.runPlan': trusted((services, plan: PlanArgument) => runPlan(services, plan)),
  'planloom.runUpTo': trusted(runUpTo),
  'planloom.runSome': trusted(runSome),
  'planloom.showGraph': showGraph,
  'planloom.annotatePlan': annotatePlan,
  'planloom.critiquePlan': critiquePlan,
  'planloom.newPlan': newPlan,
  'planloom.setUpRepository': trusted(setUpRepository),
  'planloom.trySample': trusted(trySample),
  'planloom.openTutorial': openTutorial,
};
