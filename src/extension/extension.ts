// Every window loads this bundle, so it holds only what decides whether Planloom is needed.
import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { offerToChat } from './activation/chat';
import { watchPlans } from './activation/plans';
import { showSamplePlan } from './activation/sample';
import { inBackground } from './background';
import { readonlyFiles, SCHEME } from './documents/readonly-files';
import type * as Main from './main';
import { ownRuns, SOMEONE_WAITS } from './remembered';
import type { RunNode } from './run-model/nodes';

interface Manifest {
  contributes: { commands: { command: string }[] };
}

let loaded: Main.Planloom | undefined;

export function activate(context: vscode.ExtensionContext) {
  const treeChanged = new vscode.EventEmitter<RunNode[] | undefined>();
  const filesChanged = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const treeView = vscode.window.createTreeView<RunNode>('planloom.runs', {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: treeChanged.event,
      // Waiting until the runs have been read keeps the welcome view from flashing.
      getChildren: (node) => planloom().ready.then(() => planloom().tree.getChildren(node)),
      getParent: (node) => planloom().tree.getParent(node),
      getTreeItem: (node) => planloom().tree.getTreeItem(node),
    },
  });

  function planloom(): Main.Planloom {
    const load = createRequire(__filename);
    const surfaces = { treeView, treeChanged, filesChanged };
    return (loaded ??= (load('./extension-main.js') as typeof Main).start(context, surfaces));
  }

  const { commands } = (context.extension.packageJSON as Manifest).contributes;
  context.subscriptions.push(
    treeView,
    ...commands.map(({ command }) =>
      vscode.commands.registerCommand(command, (...args: unknown[]) =>
        planloom().execute(command, args),
      ),
    ),
    vscode.workspace.registerFileSystemProvider(
      SCHEME,
      readonlyFiles(() => planloom().documents, filesChanged.event),
      { isReadonly: true, isCaseSensitive: true },
    ),
    vscode.window.registerWebviewPanelSerializer('planloom.graph', {
      deserializeWebviewPanel: (panel, state?: { plan?: string }) =>
        planloom().restoreGraph(panel, state),
    }),
    vscode.window.registerWebviewViewProvider(
      'planloom.waiting',
      { resolveWebviewView: (view) => planloom().waiting.resolve(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    watchPlans(() => planloom().startLanguageServer()),
    whenRunExists(context, planloom),
    offerToChat(context),
  );
  inBackground("Opening the sample's plan", showSamplePlan(context));
}

export const deactivate = () => loaded?.stop();

const STATE = join('.claude', 'run-state');
const POLL_MS = 2000;

const holdsLease = (state: string) =>
  existsSync(state) && readdirSync(state).some((name) => /^repo(-\d+)?\.lock$/.test(name));

const isLocked = (folder: string): boolean =>
  holdsLease(join(folder, STATE)) || (dirname(folder) !== folder && isLocked(dirname(folder)));

/**
 * Calls back once, when this window has an earlier run to show or any process starts a run. It
 * polls, because the lock file may be above the workspace, in a folder that does not exist yet.
 */
export function whenRunExists(
  context: vscode.ExtensionContext,
  callback: () => unknown,
): vscode.Disposable {
  const timer = setInterval(look, POLL_MS);

  function look() {
    if (!vscode.workspace.isTrusted) return;
    const folders = vscode.workspace.workspaceFolders ?? [];
    const left = ownRuns(context).list().length > 0 || context.workspaceState.get(SOMEONE_WAITS);
    if (left || folders.some(({ uri }) => isLocked(uri.fsPath))) {
      clearInterval(timer);
      callback();
    }
  }

  look();
  return { dispose: () => clearInterval(timer) };
}
