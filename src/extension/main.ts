// The second bundle: the engine, the language client and all that is shown.
import type * as vscode from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { commands } from './commands';
import { commandsOnRuns } from './commands/on-runs';
import { restoreGraph } from './commands/show-graph';
import { ConflictStore } from './conflicts/store';
import { closeTabsOfPastConflicts, markOutputs } from './conflicts/tabs';
import { documents } from './documents/documents';
import { followLogs } from './documents/follow-logs';
import { showingErrors } from './errors';
import { startLanguageClient } from './language-client';
import { conflictsUnderReview } from './remembered';
import { showStatesBesideHeadings } from './runs/headings';
import { showIndicators } from './runs/indicators';
import { driveRuns } from './runs/lifecycle';
import type { RunNode } from './runs/nodes';
import { RunPoller } from './runs/poll';
import { RunStore } from './runs/store';
import { RunTree } from './runs/tree';
import type { Services } from './services';

/** What the activation bundle registered with VS Code before this one was loaded. */
interface Surfaces {
  treeView: vscode.TreeView<RunNode>;
  treeChanged: vscode.EventEmitter<RunNode[] | undefined>;
  filesChanged: vscode.EventEmitter<vscode.FileChangeEvent[]>;
}

export type Planloom = ReturnType<typeof start>;

export function start(context: vscode.ExtensionContext, surfaces: Surfaces) {
  const runs = new RunStore();
  const poller = new RunPoller(runs);
  const conflicts = new ConflictStore(runs, conflictsUnderReview(context));
  const tree = new RunTree(runs, conflicts, surfaces.treeView, surfaces.treeChanged);
  const services: Services = { context, runs, poller, conflicts, tree };
  let client: LanguageClient | undefined;

  context.subscriptions.push(
    conflicts,
    runs.onDidChange(() => tree.update()),
    conflicts.onDidChange(() => tree.update()),
    markOutputs(conflicts),
    closeTabsOfPastConflicts(conflicts),
    driveRuns(services),
    showIndicators(runs, surfaces.treeView),
    showStatesBesideHeadings(runs),
    followLogs(surfaces.filesChanged),
  );

  return {
    ready: poller.refresh().then(() => tree.update()),
    tree,
    documents,
    execute: (id: string, args: unknown[]) =>
      showingErrors(() => (commands[id] ?? commandsOnRuns[id])?.(services, ...(args as never[]))),
    restoreGraph: restoreGraph.bind(undefined, services),
    startLanguageServer() {
      client ??= startLanguageClient(context);
    },
    async stop() {
      poller.dispose();
      runs.dispose();
      if (client?.isRunning()) await client.stop();
    },
  };
}
