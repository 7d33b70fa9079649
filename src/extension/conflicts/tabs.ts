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

/**
 * Returns a tab's document: the right side of a diff, a merge editor's result, or a plain file. The
 * cast is needed because the API has no type for a merge editor's input.
 */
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

/** Closes the file's tabs, except those with unsaved edits. */
export const closeTabsOf = (target: FileInConflict) =>
  vscode.window.tabGroups.close(tabsOf(target).filter(({ isDirty }) => !isDirty));

export const mergeEditorsOf = (target: FileInConflict) =>
  tabsOf(target).filter(({ input }) => 'result' in (input as object));

/**
 * Closes the file's merge editor. VS Code asks first if conflicts remain, and the result is false
 * if the user keeps it open.
 */
export const closeMergeEditorOf = (target: FileInConflict) =>
  vscode.window.tabGroups.close(mergeEditorsOf(target));

/** Returns the conflict that a tab shows. It is stored in the URI, so it survives a reload. */
function conflictOfTab(tab: vscode.Tab) {
  const uri = (tab.input as { base?: vscode.Uri } | undefined)?.base ?? documentOfTab(tab);
  return uri && sourceOf(uri).conflict;
}

/** Closes the tabs of a finished conflict, since an agent may be using its worktree again. */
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

/**
 * Sets the context keys that tell menus and keybindings whether a conflict is under review, and
 * which merge editors are Planloom's.
 */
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

/**
 * Wraps a command that acts on a conflicting file. The file comes from the clicked row or the
 * active editor, or else the user picks it.
 */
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
      // A modal dialog is used because an error notification cannot be dismissed by an extension,
      // and would stay after the file is fixed.
      await vscode.window.showErrorMessage(plain(error.message), { modal: true });
    }
  });
