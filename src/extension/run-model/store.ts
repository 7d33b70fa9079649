import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../engine/api/basics';
import { debug } from '../../engine/api/log';
import {
  logSize,
  runFoldersIn,
  stateFolder,
  viewOfFolder,
  type RunHandle,
  type RunView,
} from '../../engine/api/runs';
import { Pacer } from '../changes';
import { showError } from '../errors';
import { sameFile } from '../plans/document';
import { isLive } from './abilities';

/**
 * This must stay above 200 ms. VS Code redraws a tree only once its changes have paused for that
 * long, so a run that changed more often would freeze its rows for as long as it stayed busy.
 */
const REDRAW_MS = 250;

/** Every run that this window knows of, whoever drives it. */
export class RunStore implements vscode.Disposable {
  private readonly views = new Map<string, RunView>();
  private readonly handles = new Map<string, RunHandle>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly adopted = new vscode.EventEmitter<RunHandle>();
  // VS Code's `noop` command returns once the window has handled all that was sent before it.
  private readonly redraws = new Pacer(REDRAW_MS, () => {
    for (const [run, handle] of this.handles) this.views.set(run, handle.view());
    this.changed.fire();
    return vscode.commands.executeCommand('noop');
  });

  /** The runs whose logs are damaged, each with the cause. */
  readonly unreadable = new Map<string, string>();
  /** Fires at most a few times a second, however busy the runs are. */
  readonly onDidChange = this.changed.event;
  readonly onDidAdopt = this.adopted.event;

  /** Newest first. */
  all(): RunView[] {
    return [...this.views.values()].sort((a, b) => b.run.localeCompare(a.run));
  }

  get(run: string): RunView | undefined {
    return this.views.get(run);
  }

  /** The runs that still matter: each plan's latest, and any that is under way. */
  current(): RunView[] {
    return this.all().filter(
      (view, _, all) =>
        view.status === 'running' ||
        view === all.find(({ spec }) => spec.planFile === view.spec.planFile),
    );
  }

  latestOf(plan: vscode.Uri): RunView | undefined {
    return this.all().find(({ spec }) => sameFile(plan, spec.planFile));
  }

  /** Returns the run's handle if this window drives the run. */
  handleOf(run: string): RunHandle | undefined {
    return this.handles.get(run);
  }

  /** Takes over a run that this window has just started or resumed. */
  adopt(handle: RunHandle) {
    this.handles.set(handle.run, handle);
    this.put(handle.view());
    const unsubscribe = handle.onChange(() => this.announce());
    void handle.finished
      .finally(() => {
        unsubscribe();
        this.handles.delete(handle.run);
      })
      .then((view) => this.put(view), showError);
    this.adopted.fire(handle);
  }

  put(view: RunView) {
    this.views.set(view.run, view);
    this.unreadable.delete(view.run);
    this.announce();
  }

  putUnreadable(run: string, cause: string) {
    this.views.delete(run);
    this.unreadable.set(run, cause);
    this.announce();
  }

  /** Forgets the runs that were cleaned up. */
  keepOnly(runs: string[]) {
    for (const known of [this.views, this.unreadable]) {
      for (const run of known.keys()) {
        if (runs.includes(run) || this.handles.has(run)) continue;
        known.delete(run);
        this.announce();
      }
    }
  }

  /** Whether a process is still driving the run, or this window has not yet released its handle. */
  isDriven(run: string) {
    return this.handles.has(run) || this.views.get(run)?.status === 'running';
  }

  async whenHalted(run: string) {
    while (this.isDriven(run)) {
      await new Promise<void>((resolve) => {
        const listener = this.onDidChange(() => {
          listener.dispose();
          resolve();
        });
      });
    }
  }

  /** Hands each run that this window drives to a background process, so that it continues. */
  dispose() {
    for (const handle of this.handles.values()) handle.handOver();
    this.handles.clear();
    this.redraws.dispose();
    this.changed.dispose();
    this.adopted.dispose();
  }

  announce() {
    this.redraws.request();
  }
}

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
