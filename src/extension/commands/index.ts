import * as vscode from 'vscode';
import { Refusal } from '../../engine/api/basics';
import { debug } from '../../engine/api/log';
import { newPlanPath } from '../../engine/api/plans';
import { createSample } from '../../engine/api/runs';
import { samplesFolder } from '../activation/sample';
import * as comments from '../comments/commands';
import type { ShownComment } from '../comments/threads';
import { showDiffs } from '../conflicts/diffs';
import { completeMerge, markResolved, startResolving, takeSide } from '../conflicts/resolve';
import { addDependsOn, markSequential, reviewConflict } from '../conflicts/review';
import { onFile } from '../conflicts/tabs';
import { showConflictReport, showRunReport } from '../documents/documents';
import { draftFromFile, draftFromIdea } from '../drafting';
import { openManual } from '../errors';
import { showGraphOf } from '../graph/view';
import { choosePlan, type PlanArgument } from '../plans/choose';
import { previewAnnotations, previewCritique } from '../preview/advice';
import type { RunNode } from '../run-model/nodes';
import { onRun, onTask } from '../run-model/targets';
import { deleteBranch, merge, switchTo } from '../runs/merge';
import * as run from '../runs/run-commands';
import * as steering from '../runs/steer';
import * as task from '../runs/task-commands';
import type { Command, Services } from '../services';
import { setUp } from '../set-up';
import { trusted } from '../trust';
import { runPlan, runSome, runUpTo } from './run-plan';

const onPlan =
  (act: (plan: vscode.TextDocument, services: Services) => unknown): Command =>
  async (services, given: PlanArgument) => {
    const plan = await choosePlan(given);
    if (plan) await act(plan, services);
  };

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
  const uri = vscode.Uri.file(newPlanPath(root.fsPath, title, Date.now()));
  await vscode.workspace.fs.writeFile(uri, new Uint8Array());
  return vscode.workspace.openTextDocument(uri);
}

async function setUpRepository() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Refusal('Open a git repository, then set it up.');
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  const file = folder && (await setUp(folder.uri.fsPath));
  if (file) await vscode.window.showTextDocument(vscode.Uri.file(file));
}

async function showGraph(plan: vscode.TextDocument, { runs }: Services) {
  if (!vscode.window.visibleTextEditors.some(({ document }) => document === plan)) {
    await vscode.window.showTextDocument(plan, { viewColumn: vscode.ViewColumn.One });
  }
  showGraphOf(plan, runs);
}

/** Restores the graph view after a reload, or closes it if its plan is gone. */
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

/** Concurrent calls share one promise, so that a double click opens only one sample. */
const trySample = ({ context }: Services) =>
  (opening ??= open(context).finally(() => (opening = undefined)));

const isDriven = ({ runs }: Services, node?: RunNode) => node && runs.isDriven(node.run);
const resumeRun = onRun('resume', (services, view) => services.resume(view.run));

/** One entry for each command in package.json. */
export const commands: Record<string, Command> = {
  'planloom.runPlan': trusted((services, plan: PlanArgument) => runPlan(services, plan)),
  'planloom.runUpTo': trusted(runUpTo),
  'planloom.runSome': trusted(runSome),
  'planloom.showGraph': onPlan(showGraph),
  'planloom.annotatePlan': onPlan(previewAnnotations),
  'planloom.critiquePlan': onPlan(previewCritique),
  'planloom.newPlan': newPlan,
  'planloom.draftPlan': trusted(draftFromIdea),
  'planloom.draftFromFile': trusted(draftFromFile),
  'planloom.setUpRepository': trusted(setUpRepository),
  'planloom.trySample': trusted(trySample),
  'planloom.openTutorial': () => openManual('tutorial.md'),
  'planloom.refreshRuns': ({ poller }) => poller.refresh(),
  'planloom.checkSetup': trusted(run.checkSetup),
  'planloom.releaseLock': trusted(run.releaseLock),

  'planloom.cancelRun': onRun('cancel', run.cancel),
  'planloom.pauseRun': onRun('pause', steering.pause),
  'planloom.amendRun': onRun('amend', steering.amend),
  // The second click of a double click can come when the run has already resumed.
  'planloom.resumeRun': (services, ...args) =>
    isDriven(services, ...args) || resumeRun(services, ...args),
  'planloom.openReport': onRun('report', (_, view) => showRunReport(view)),
  'planloom.showRunChanges': onRun('changes', ({ diffs }, view) => diffs.open(view)),
  'planloom.mergeRun': onRun('merge', merge),
  'planloom.switchToBranch': onRun('merge', (_, view) => switchTo(view)),
  'planloom.deleteBranch': onRun('finished', deleteBranch),
  'planloom.addProposedTasks': onRun('proposed', steering.addProposed),
  'planloom.openPullRequest': onRun('finished', run.pullRequest),
  'planloom.cleanUpRun': onRun('cleanUp', run.cleanUp),

  'planloom.goToTask': onTask('goTo', (_, target) => task.goToTask(target)),
  'planloom.showLog': onTask('log', (_, { task: { id, log } }) => task.showLog(`Task ${id}`, log)),
  'planloom.showAgentLog': onTask('agentLog', (_, { task: { id, agentLog } }) =>
    task.showLog(`Task ${id} agent`, agentLog),
  ),
  'planloom.showTaskChanges': onTask('changes', ({ diffs }, { view, task }) =>
    diffs.open(view, task),
  ),
  'planloom.openWorktree': onTask('worktree', (_, target) => task.openWorktree(target)),
  'planloom.openTerminal': onTask('worktree', (_, target) => task.openTerminal(target)),
  'planloom.openContainer': onTask('container', (_, target) => task.openContainer(target)),
  'planloom.openSession': onTask('session', task.openSession),
  'planloom.revealWorktree': onTask('worktree', (_, target) => task.revealWorktree(target)),

  'planloom.answerTask': onTask('answer', ({ waiting }, target) => waiting.reveal(target)),
  'planloom.tellTask': onTask('tell', steering.tell),
  'planloom.goOn': onTask('goOn', steering.goOn),
  'planloom.acceptTask': onTask('accept', steering.accept),
  'planloom.landWith': onTask('landWith', steering.landWith),
  'planloom.retryTask': onTask('retry', steering.send('retry')),
  'planloom.stopTask': onTask('stop', steering.send('stop')),
  'planloom.skipTask': onTask('skip', steering.skip),

  'planloom.addComment': trusted(comments.addComment),
  'planloom.commentOnLine': trusted(comments.commentOnLine),
  'planloom.addCommentAndSend': trusted(comments.addAndSend),
  'planloom.sendComments': trusted(comments.sendComments),
  'planloom.discardComments': comments.discardComments,
  'planloom.editComment': ({ threads }, comment: ShownComment) =>
    threads.setMode(comment, vscode.CommentMode.Editing),
  'planloom.saveComment': comments.saveComment,
  'planloom.cancelCommentEdit': ({ threads }, comment: ShownComment) =>
    threads.setMode(comment, vscode.CommentMode.Preview),
  'planloom.deleteComment': ({ drafts }, { id }: ShownComment) => drafts.remove([id]),

  'planloom.resolveByAgent': onTask('review', steering.resolveByAgent),
  'planloom.reviewConflict': onTask('review', reviewConflict),
  'planloom.openConflictReport': onTask('review', (_, { view, task }) =>
    showConflictReport(view, task),
  ),
  'planloom.addDependsOn': onTask('review', addDependsOn),
  'planloom.markSequential': onTask('review', markSequential),
  'planloom.compareFile': onFile((_, target) => showDiffs(target)),
  'planloom.resolveFile': onFile(startResolving),
  'planloom.takeSide': onFile(takeSide),
  'planloom.markResolved': onFile(markResolved),
  'planloom.completeMerge': onFile(completeMerge),
};
