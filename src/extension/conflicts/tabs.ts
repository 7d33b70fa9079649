import * as vscode from 'vscode';
import { inBackground, setContext } from '../background';
import type { ConflictStore, FileInConflict } from './store';
import { shows } from './versions';

/** The document on the right of a diff, or a merge editor's result, which the API has no type for. */
export function documentOfTab(tab: vscode.Tab | undefined) {
  const input = tab?.input as
    Partial<Record<'modified' | 'result' | 'uri', vscode.Uri>> | undefined;
  return input?.modified ?? input?.result ?? input?.uri;
}

const tabsOf = (target: FileInConflict) =>
  vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter((tab) => {
      const uri = documentOfTab(tab);
      return uri && shows(uri, target);
    });

/** Leaves open whatever has unsaved edits. */
export const closeTabsOf = (target: FileInConflict) =>
  vscode.window.tabGroups.close(tabsOf(target).filter(({ isDirty }) => !isDirty));

/** VS Code asks first if conflicts are left in it. False if the user chose to stay. */
export const closeMergeEditorOf = (target: FileInConflict) =>
  vscode.window.tabGroups.close(
    tabsOf(target).filter(({ input }) => 'result' in (input as object)),
  );

/** Closes the tabs of a conflict that is over: an agent may be at work in its worktree again. */
export function closeTabsOfPastConflicts(conflicts: ConflictStore) {
  let shown: FileInConflict[] = [];
  return conflicts.onDidChange(() => {
    const past = shown.filter(({ conflict }) => !conflicts.get(conflict.run, conflict.task.id));
    shown = conflicts.files();
    for (const target of past) inBackground("Closing a conflict's tabs", closeTabsOf(target));
  });
}

/** Tells the menus that a conflict is under review, and which merge editors are Planloom's. */
export const markOutputs = (conflicts: ConflictStore) =>
  conflicts.onDidChange(() => {
    const outputs = conflicts.files().map(({ file }) => vscode.Uri.file(file.output));
    const paths = outputs.flatMap(({ fsPath, path }) => [fsPath, path]);
    setContext('planloom.conflictOutputs', paths);
    setContext('planloom.inReview', paths.length > 0);
  });
