import * as vscode from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { debug, setLogSink } from '../engine/api/log';
import { commands, restoreGraph } from './commands';
import { Diffs } from './comments/diffs';
import { Drafts, Threads } from './comments/threads';
import { ConflictStore } from './conflicts/store';
import { closeTabsOfPastConflicts, markOutputs } from './conflicts/tabs';
import { documentsOf, followLogs } from './documents/documents';
import { showingErrors } from './errors';
import { startLanguageClient, treatAsPlan } from './language-client';
import { onDidChooseLoosePlan } from './plans/choose';
import { conflictsUnderReview } from './remembered';
import { Bases } from './run-model/bases';
import type { RunNode } from './run-model/nodes';
import { RunPoller, RunStore } from './run-model/store';
import { showIndicators } from './runs/indicators';
import { driveRuns } from './runs/lifecycle';
import { showLenses, showStatesBesideHeadings } from './runs/plan-overlay';
import { resume } from './runs/resume';
import { steerRun } from './runs/steer';
import { RunTree } from './runs/tree';
import type { Services } from './services';
import { WaitingView } from './waiting/view';

// The main bundle, which extension.ts loads on demand: the engine, the language client and the UI.

/** The view and event emitters that extension.ts registered before this bundle was loaded. */
interface Surfaces {
  treeView: vscode.TreeView<RunNode>;
  treeChanged: vscode.EventEmitter<RunNode[] | undefined>;
  filesChanged: vscode.EventEmitter<vscode.FileChangeEvent[]>;
}

export type Planloom = ReturnType<typeof start>;

/** The output channel of the diagnostic log, which the language server writes to as well. */
function openLog({ extension }: vscode.ExtensionContext) {
  // VS Code closes it with the extension host. Disposing it sooner would lose the last lines.
  const channel = vscode.window.createOutputChannel('Planloom', { log: true });
  setLogSink((line, failed) => channel[failed ? 'error' : 'info'](line), process.env);
  const { version } = extension.packageJSON as { version: string };
  debug(`Planloom ${version} in ${vscode.env.appName} ${vscode.version}, on ${process.platform}`);
  return channel;
}

export function start(context: vscode.ExtensionContext, surfaces: Surfaces) {
  const log = openLog(context);
  const runs = new RunStore();
  const poller = new RunPoller(runs);
  const conflicts = new ConflictStore(runs, conflictsUnderReview(context));
  const bases = new Bases(runs, surfaces.treeView);
  const tree = new RunTree(runs, conflicts, bases, surfaces.treeView, surfaces.treeChanged);
  const waiting = new WaitingView(runs, context.workspaceState, (view, task, text) =>
    services.steer(view, [{ kind: 'tell', task, text }]),
  );
  const diffs = new Diffs(runs, poller, surfaces.filesChanged);
  const drafts = new Drafts(context.workspaceState);
  const threads = new Threads(runs, drafts);
  const services: Services = {
    context,
    runs,
    poller,
    conflicts,
    tree,
    waiting,
    diffs,
    drafts,
    threads,
    steer: (view, commands) => steerRun(services, view, commands),
    resume: (run, retry) => resume(services, run, retry),
  };
  let client: LanguageClient | undefined;

  context.subscriptions.push(
    conflicts,
    bases,
    waiting,
    diffs,
    drafts,
    threads,
    runs.onDidChange(() => tree.update()),
    conflicts.onDidChange(() => tree.update()),
    markOutputs(conflicts),
    closeTabsOfPastConflicts(conflicts, runs),
    driveRuns(services),
    showIndicators(runs, surfaces.treeView),
    onDidChooseLoosePlan((plan) =>
      treatAsPlan((client ??= startLanguageClient(context, log)), plan),
    ),
    showStatesBesideHeadings(runs),
    showLenses(runs, bases),
    followLogs(surfaces.filesChanged),
  );

  return {
    ready: poller.refresh().then(() => tree.update()),
    tree,
    waiting,
    documents: documentsOf(diffs),
    execute(id: string, args: unknown[]) {
      debug(`Command: ${id}`);
      return showingErrors(() => commands[id]?.(services, ...(args as never[])));
    },
    restoreGraph: restoreGraph.bind(undefined, services),
    startLanguageServer() {
      client ??= startLanguageClient(context, log);
    },
    async stop() {
      poller.dispose();
      runs.dispose();
      if (client?.isRunning()) await client.stop();
    },
  };
}
