import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import {
  fileAt,
  taskChanges,
  unseenChanges,
  type FileChange,
  type RunView,
  type TaskView,
} from '../../engine/api/runs';
import { inBackground } from '../background';
import { documentUri, sourceOf, type DiffSide } from '../documents/documents';
import type { FileReader } from '../documents/readonly-files';
import { showNotice } from '../notice';
import { taskTitle } from '../run-model/appearance';
import type { RunPoller, RunStore } from '../run-model/store';
import { plain } from '../text';

type DiffId = Pick<DiffSide, 'run' | 'task'>;
type Changes = FileChange[];

interface Snapshot {
  /** The commits that the changes were read from. */
  basis: string;
  readAt: number;
  checkout: string;
  changes: Promise<Changes>;
}

const keyOf = ({ run, task }: DiffId) => JSON.stringify([run, task]);
const taskOf = ({ tasks }: RunView, { task }: DiffId) => tasks.find(({ id }) => id === task);
const titleOf = (view: RunView, task?: TaskView) => plain(task ? taskTitle(task) : view.branch);

const basisOf = (view: RunView, task?: TaskView) =>
  JSON.stringify(
    task
      ? [task.state, task.turn, task.baseSha, task.tipSha, task.commits]
      : [view.forkSha, view.tipSha],
  );

const hashOfFiles = (changes: Changes) =>
  createHash('sha256')
    .update(JSON.stringify(changes.map(({ path, before, after }) => [path, !before, !after])))
    .digest('hex')
    .slice(0, 8);

const documentsIn = (id: DiffId) =>
  vscode.workspace.textDocuments.flatMap(({ uri }) => {
    const { diff } = sourceOf(uri);
    return diff && keyOf(diff) === keyOf(id) ? [{ uri, diff }] : [];
  });

/**
 * Provides the diffs of tasks and runs. A document's URI identifies its diff rather than a commit,
 * so an open diff updates in place after a rebase or a follow-up, and keeps its scroll position and
 * its comments.
 */
export class Diffs implements FileReader, vscode.Disposable {
  private readonly snapshots = new Map<string, Snapshot & { id: DiffId }>();
  /** What the user was last shown of each diff. */
  private readonly shown = new Map<string, Changes>();
  private readonly notices = new Map<string, vscode.Disposable>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly runs: RunStore,
    private readonly poller: RunPoller,
    private readonly filesChanged: vscode.EventEmitter<vscode.FileChangeEvent[]>,
  ) {
    this.listeners = vscode.Disposable.from(
      runs.onDidChange(() => this.follow()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        const { diff } = sourceOf(uri);
        if (diff && documentsIn(diff).length === 0) this.notices.get(keyOf(diff))?.dispose();
      }),
    );
  }

  /** Opens the multi-file diff editor on one task's changes, or on all that the run has landed. */
  async open(view: RunView, task?: TaskView) {
    const id = { run: view.run, task: task?.id ?? null };
    const [title, changes] = [titleOf(view, task), await this.read(view, id).changes];
    this.notices.get(keyOf(id))?.dispose();
    this.shown.set(keyOf(id), changes);
    if (!changes.length) {
      return void vscode.window.showInformationMessage(`${title} has no changes.`);
    }
    const files = hashOfFiles(changes);
    const isOutdated = documentsIn(id).some(({ diff }) => diff.files !== files);
    const resources = changes.map(({ path, ...versions }) => [
      vscode.Uri.file(join(view.spec.checkout, path)),
      ...(['before', 'after'] as const).map((side) => {
        const version = versions[side];
        const name = version && 'path' in version ? version.path : path;
        return version ? documentUri(name, { diff: { ...id, path, side, files } }) : undefined;
      }),
    ]);
    await vscode.commands.executeCommand('vscode.changes', title, resources);
    if (!isOutdated) return;
    // The old diff is closed last. Closing it first makes VS Code show the tab behind it for a
    // moment. If that is a plan whose code lenses are not drawn yet, VS Code remembers its first
    // line as the top, and later restores it with the lenses above that line scrolled out of view.
    const { all, activeTabGroup } = vscode.window.tabGroups;
    const others = all
      .flatMap(({ tabs }) => tabs)
      .filter((tab) => tab !== activeTabGroup.activeTab);
    await vscode.window.tabGroups.close(
      others.filter(({ label }) => label.startsWith(`${title} (`)),
      true,
    );
  }

  /** The paths that accepting a task would land differently from what the user was last shown. */
  unseen(view: RunView, { id }: TaskView) {
    return unseenChanges(view, id, this.shown.get(keyOf({ run: view.run, task: id })));
  }

  /** Returns the current version of one side of a file, or null if the file has left the diff. */
  async versionOf(diff: DiffSide) {
    const changes = await (await this.snapshotOf(diff)).changes;
    return changes.find(({ path }) => path === diff.path)?.[diff.side] ?? null;
  }

  async stat(uri: vscode.Uri) {
    const { diff } = sourceOf(uri);
    const mtime = diff ? (await this.snapshotOf(diff)).readAt : 0;
    return { type: vscode.FileType.File, ctime: 0, mtime, size: 0 };
  }

  async readFile(uri: vscode.Uri) {
    const { diff } = sourceOf(uri);
    const version = diff && (await this.versionOf(diff));
    if (!version) return new Uint8Array();
    if ('file' in version) return readFile(version.file);
    return fileAt((await this.snapshotOf(diff)).checkout, version.commit, version.path);
  }

  dispose() {
    vscode.Disposable.from(this.listeners, ...this.notices.values()).dispose();
  }

  private async snapshotOf(id: DiffId): Promise<Snapshot> {
    // After a reload, VS Code asks for a diff's documents before the runs have been read.
    if (!this.runs.get(id.run)) await this.poller.refresh();
    const view = this.runs.get(id.run);
    if (!view) throw vscode.FileSystemError.FileNotFound('This run has been cleaned up.');
    return this.snapshots.get(keyOf(id)) ?? this.read(view, { run: id.run, task: id.task });
  }

  /** Reads the changes afresh, and has VS Code reload the documents that show them. */
  private read(view: RunView, id: DiffId): Snapshot {
    const snapshot = {
      id,
      basis: basisOf(view, taskOf(view, id)),
      readAt: Date.now(),
      checkout: view.spec.checkout,
      changes: taskChanges(view, id.task),
    };
    this.snapshots.set(keyOf(id), snapshot);
    const type = vscode.FileChangeType.Changed;
    this.filesChanged.fire(documentsIn(id).map(({ uri }) => ({ type, uri })));
    return snapshot;
  }

  private follow() {
    for (const [key, { id, basis }] of this.snapshots) {
      const view = this.runs.get(id.run);
      const task = view && taskOf(view, id);
      if (view && basisOf(view, task) === basis) continue;
      if (!view || documentsIn(id).length === 0) this.snapshots.delete(key);
      // An active task's changes are not final, so its diff is updated only when it lands or stops.
      else if (!task || !['pending', 'running', 'completed'].includes(task.state)) {
        inBackground('Updating a diff', this.update(view, id));
      }
    }
  }

  /**
   * Updates an open diff, and offers to reopen it if its list of files has changed. VS Code cannot
   * add a file to an open diff, and reopening it automatically would steal the focus.
   */
  private async update(view: RunView, id: DiffId) {
    const changes = await this.read(view, id).changes;
    const [open, files] = [documentsIn(id), hashOfFiles(changes)];
    this.notices.get(keyOf(id))?.dispose();
    if (open.some(({ diff }) => diff.files === files))
      return void this.shown.set(keyOf(id), changes);
    if (open.length === 0) return;
    const text = `${titleOf(view, taskOf(view, id))} now changes a different set of files.`;
    const command = id.task === null ? 'planloom.showRunChanges' : 'planloom.showTaskChanges';
    this.notices.set(keyOf(id), showNotice(text, 'Refresh Diff', command, id));
  }
}
