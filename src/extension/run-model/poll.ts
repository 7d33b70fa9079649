import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { debug } from '../../engine/base/log';
import { messageOf } from '../../engine/base/refusal';
import { stateFolder } from '../../engine/run/operations/runs';
import { logSize, runFoldersIn, viewOfFolder } from '../../engine/run/view/runs';
import { isLive } from './abilities';
import type { RunStore } from './store';

const POLL_MS = 1000;
const RUNS_SHOWN = 20;

/**
 * Keeps the store in step with the disk, whoever writes there. It polls because no file changes
 * when an engine dies, and because a live run's clock has to tick anyway.
 */
export class RunPoller implements vscode.Disposable {
  private stateFolders: string[] = [];
  private readonly logSizes = new Map<string, number>();
  private readonly timer = setInterval(() => this.poll(), POLL_MS);
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.refresh()),
  );

  constructor(private readonly runs: RunStore) {}

  /** Finds the workspace's repositories, and reads every run again. */
  async refresh() {
    const folders = (vscode.workspace.isTrusted && vscode.workspace.workspaceFolders) || [];
    // A folder outside any repository has no runs.
    const found = await Promise.all(
      folders.map(({ uri }) =>
        stateFolder(uri.fsPath).catch((error) =>
          debug(`No runs are listed for ${uri.fsPath}. ${messageOf(error)}`),
        ),
      ),
    );
    this.stateFolders = found.flatMap((folder) => folder ?? []);
    this.logSizes.clear();
    this.poll();
    // Listeners also need to hear that there are no runs.
    this.runs.announce();
  }

  dispose() {
    clearInterval(this.timer);
    this.listeners.dispose();
  }

  private poll() {
    // A plan from outside the workspace can be run too.
    const known = this.runs.all().map(({ folder }) => dirname(folder));
    const folders = [...new Set([...this.stateFolders, ...known])].flatMap((state) =>
      runFoldersIn(state).slice(-RUNS_SHOWN),
    );
    this.runs.keepOnly(folders.map((folder) => basename(folder)));
    for (const folder of folders) this.read(folder);
  }

  private read(folder: string) {
    const run = basename(folder);
    const handle = this.runs.handleOf(run);
    if (handle) return this.runs.put(handle.view());
    try {
      const size = logSize(folder);
      const known = this.runs.get(run);
      // An empty log is that of a run about to begin.
      if (!size || (size === this.logSizes.get(folder) && !(known && isLive(known)))) return;
      this.logSizes.set(folder, size);
      this.runs.put(viewOfFolder(folder));
    } catch (error) {
      if (!this.runs.unreadable.has(run)) debug(`Reading run ${run} failed`, error);
      this.runs.putUnreadable(run, messageOf(error));
    }
  }
}
