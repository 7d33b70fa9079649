// Every window loads this bundle, so it holds only what decides whether Planloom is needed.
import { createRequire } from 'node:module';
import * as vscode from 'vscode';
import { watchPlans } from './activation/plans';
import { whenRunExists } from './activation/run-signs';
import { showSamplePlan } from './activation/sample';
import { inBackground } from './background';
import { readonlyFiles, SCHEME } from './documents/readonly-files';
import type * as Main from './main';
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
      // Waiting for the disk keeps the welcome view from flashing.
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
  );
  inBackground("Opening the sample's plan", showSamplePlan(context));
}

export const deactivate = () => loaded?.stop();
