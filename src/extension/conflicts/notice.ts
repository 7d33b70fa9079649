import * as vscode from 'vscode';
import { showNotice } from '../notice';
import type { ConflictStore, FileInConflict } from './store';
import { mergeEditorsOf } from './tabs';
import { sideNames } from './versions';

/** The notice that is showing. There is one at a time. */
let current: vscode.Disposable | undefined;

function messageOf({ conflict, file }: FileInConflict) {
  const { id, name } = conflict.task;
  const others = conflict.files.filter(({ resolved }) => !resolved).length - 1;
  const where = file.path + (others > 0 ? ` and ${others} more` : '');
  const { task, landed } = sideNames(conflict);
  const called = name && name !== id && !conflict.branches ? ` (${name})` : '';
  return `${task}${called} conflicts with ${landed} in ${where}.`;
}

/** Says that a file is in conflict, until the user starts on it or the conflict is over. */
export function showConflictNotice(conflicts: ConflictStore, target: FileInConflict) {
  const { conflict, file } = target;
  const node = { run: conflict.run, task: conflict.task.id, file: file.path };
  function look() {
    const isOpen = conflicts
      .get(node.run, node.task)
      ?.files.some(({ path, resolved }) => path === file.path && !resolved);
    if (!isOpen || mergeEditorsOf(target).length > 0) current?.dispose();
  }
  current?.dispose();
  current = vscode.Disposable.from(
    showNotice(messageOf(target), 'Resolve', 'planloom.resolveFile', node),
    conflicts.onDidChange(look),
    vscode.window.tabGroups.onDidChangeTabs(look),
  );
  look();
}
