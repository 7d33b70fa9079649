import * as vscode from 'vscode';
import { plain } from '../text';
import type { ConflictStore, FileInConflict } from './store';
import { mergeEditorsOf } from './tabs';
import { sideNames } from './versions';

/** Ends the notice that is showing. There is one at a time. */
let endCurrent: (() => void) | undefined;

function messageOf({ conflict, file }: FileInConflict) {
  const { id, name } = conflict.task;
  const others = conflict.files.filter(({ resolved }) => !resolved).length - 1;
  const where = file.path + (others > 0 ? ` and ${others} more` : '');
  const { task, landed } = sideNames(conflict);
  const called = name && name !== id && !conflict.branches ? ` (${name})` : '';
  const text = `${task}${called} conflicts with ${landed} in ${where}.`;
  const node = JSON.stringify({ run: conflict.run, task: id, file: file.path });
  // A parenthesis would end the link.
  const query = encodeURIComponent(node).replaceAll('(', '%28').replaceAll(')', '%29');
  // The link comes first, since VS Code shows one line of this until it is expanded.
  return `[Resolve](command:planloom.resolveFile?${query}) · ${plain(text)} [Hide](command:notifications.hideToasts)`;
}

/**
 * Says that a file is in conflict, until the user starts on it or the conflict is over. It is a
 * progress notification, since an extension can take back no other kind.
 */
export async function showConflictNotice(conflicts: ConflictStore, target: FileInConflict) {
  const { conflict, file } = target;
  const isOpen = () =>
    conflicts
      .get(conflict.run, conflict.task.id)
      ?.files.some(({ path, resolved }) => path === file.path && !resolved);
  endCurrent?.();
  let end = () => {};
  const ended = new Promise<void>((resolve) => (endCurrent = end = resolve));
  function look() {
    if (!isOpen() || mergeEditorsOf(target).length > 0) end();
  }
  const listeners = vscode.Disposable.from(
    conflicts.onDidChange(look),
    vscode.window.tabGroups.onDidChangeTabs(look),
  );
  look();
  const options = { location: vscode.ProgressLocation.Notification, title: messageOf(target) };
  await vscode.window.withProgress(options, (progress) => {
    // A full bar stands still, where an empty one would suggest work going on.
    progress.report({ increment: 100 });
    return ended;
  });
  listeners.dispose();
}
