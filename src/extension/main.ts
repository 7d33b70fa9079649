// The second bundle: the engine, the language client and all that is shown.
import type * as vscode from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { commands } from './commands';
import { documents } from './documents/documents';
import { showingErrors } from './errors';
import { startLanguageClient } from './language-client';
import type { RunNode } from './runs/nodes';
import { RunStore } from './runs/store';
import { RunTree } from './runs/tree';
import type { Services } from './services';

/** What the activation bundle registered with VS Code before this one was loaded. */
interface Surfaces {
  treeView: vscode.TreeView<RunNode>;
  treeChanged: vscode.EventEmitter<void>;
  filesChanged: vscode.EventEmitter<vscode.FileChangeEvent[]>;
}

export type Planloom = ReturnType<typeof start>;

export function start(context: vscode.ExtensionContext, surfaces: Surfaces) {
  const runs = new RunStore();
  const services: Services = { context, runs };
  let client: LanguageClient | undefined;

  context.subscriptions.push(runs.onDidChange(() => surfaces.treeChanged.fire()));

  return {
    tree: new RunTree(runs),
    documents,
    execute: (id: string, args: unknown[]) =>
      showingErrors(() => commands[id]?.(services, ...(args as never[]))),
    startLanguageServer() {
      client ??= startLanguageClient(context);
    },
    async stop() {
      runs.dispose();
      if (client?.isRunning()) await client.stop();
    },
  };
}
