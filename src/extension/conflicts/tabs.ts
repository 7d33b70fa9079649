import { Refusal } from '../../engine/api/basics';
import * as vscode from 'vscode';
import { inBackground, setContext } from '../background';
import { sourceOf } from '../documents/documents';
import { taskTitle } from '../run-model/appearance';
import type { RunNode } from '../run-model/nodes';
import type { RunStore } from '../run-model/store';
import { pick } from '../run-model/targets';
import type { Command, Services } from '../services';
import { plain } from '../text';
import { trusted } from '../trust';
import { shows } from './diffs';
import type { ConflictStore, FileInConflict } from './store';

/** The document on the right of a diff, or a merge editor's result, which the API has no type for. */
function documentOfTab(tab: vscode.Tab | undefined) {
  const input = tab?.input as
    Partial<Record<'modified' | 'result' | 'uri', vscode.Uri>> | undefined;
  return input?.modified ?? input?.result ?? input?.uri;
}

const allTabs = () => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);

const tabsOf = (target: FileInConflict) =>
  allTabs().filter((tab) => {
    const uri = documentOfTab(tab);
    return uri && shows(uri, target);
  });

/** Leaves open whatever has unsaved edits. */
export const closeTabsOf = (target: FileInConflict) =>
  vscode.window.tabGroups.close(tabsOf(target).filter(({ isDirty }) => !isDirty));

export const mergeEditorsOf = (target: FileInConflict) =>
  tabsOf(target).filter(({ input }) => 'result' in (input as object));

/** VS Code asks first if conflicts are left in it. False if the user chose to stay. */
export const closeMergeEditorOf = (target: FileInConflict) =>
  vscode.window.tabGroups.close(mergeEditorsOf(target));

/** The conflict that a diff, a merge editor or a report is about. Its URI says, even after a reload. */
function conflictOfTab(tab: vscode.Tab) {
  const uri = (tab.input as { base?: vscode.Uri } | undefined)?.base ?? documentOfTab(tab);
  return uri && sourceOf(uri).conflict;
}

/** Closes the tabs of a conflict that is over: an agent may be at work in its worktree again. */
export function closeTabsOfPastConflicts(conflicts: ConflictStore, runs: RunStore) {
  let shown: FileInConflict[] = [];
  const isPast = ({ run, task }: { run: string; task: string }) =>
    !conflicts.get(run, task) &&
    runs.get(run)?.tasks.find(({ id }) => id === task)?.state !== 'conflict';

  function close() {
    const outputs = shown
      .filter(({ conflict }) => !conflicts.get(conflict.run, conflict.task.id))
      .flatMap(tabsOf);
    shown = conflicts.files();
    const past = allTabs().filter((tab) => {
      const about = conflictOfTab(tab);
      return !tab.isDirty && (outputs.includes(tab) || (about && isPast(about)));
    });
    if (past.length > 0)
      inBackground("Closing a conflict's tabs", vscode.window.tabGroups.close(past));
  }
  return vscode.Disposable.from(conflicts.onDidChange(close), runs.onDidChange(close));
}

/** Tells the menus and the keys that a conflict is under review, and which merge editors are Planloom's. */
export function markOutputs(conflicts: ConflictStore) {
  // VS Code's own `isMergeEditor` is unset while nothing has the focus, as after a click on Accept.
  const markActive = () =>
    setContext(
      'planloom.mergeEditorActive',
      conflicts
        .files()
        .flatMap(mergeEditorsOf)
        .some(({ isActive, group }) => isActive && group.isActive),
    );
  return vscode.Disposable.from(
    conflicts.onDidChange(() => {
      const outputs = conflicts.files().map(({ file }) => vscode.Uri.file(file.output));
      const paths = outputs.flatMap(({ fsPath, path }) => [fsPath, path]);
      setContext('planloom.conflictOutputs', paths);
      setContext('planloom.inReview', paths.length > 0);
      markActive();
    }),
    vscode.window.tabGroups.onDidChangeTabs(markActive),
    vscode.window.tabGroups.onDidChangeTabGroups(markActive),
  );
}

function candidates(files: FileInConflict[], from: RunNode | vscode.Uri | undefined) {
  if (from && 'run' in from) {
    return files.filter(
      ({ conflict, file }) =>
        conflict.run === from.run && conflict.task.id === from.task && file.path === from.file,
    );
  }
  const uri = from ?? documentOfTab(vscode.window.tabGroups.activeTabGroup.activeTab);
  const shown = files.filter((target) => uri && shows(uri, target));
  return from || shown.length ? shown : files.filter(({ file }) => !file.resolved);
}

/** A command on a file in conflict: that of a row, of an editor, or one that the user picks. */
export const onFile = (act: (services: Services, target: FileInConflict) => unknown): Command =>
  trusted(async (services, from?: RunNode | vscode.Uri) => {
    const items = candidates(services.conflicts.files(), from).map((target) => ({
      label: plain(target.file.path),
      description: plain(target.conflict.branches?.task ?? taskTitle(target.conflict.task)),
      value: target,
    }));
    const target = await pick('Which file?', items, 'There is no open conflict here.');
    try {
      if (target) await act(services, target);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // An error notification cannot be taken back, and would stay after the file is fixed.
      await vscode.window.showErrorMessage(plain(error.message), { modal: true });
    }
  });
