import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { ownRuns } from '../remembered';

const LOCK = join('.claude', 'run-state', 'repo.lock');
const POLL_MS = 2000;

const isLocked = (folder: string): boolean =>
  existsSync(join(folder, LOCK)) || (dirname(folder) !== folder && isLocked(dirname(folder)));

/**
 * Calls back once, when this window has a run to pick up or a terminal starts one. It polls,
 * because the lock may lie above the workspace, in a folder that does not exist yet.
 */
export function whenRunExists(
  context: vscode.ExtensionContext,
  callback: () => unknown,
): vscode.Disposable {
  const timer = setInterval(look, POLL_MS);

  function look() {
    if (!vscode.workspace.isTrusted) return;
    const folders = vscode.workspace.workspaceFolders ?? [];
    if (ownRuns(context).list().length || folders.some(({ uri }) => isLocked(uri.fsPath))) {
      clearInterval(timer);
      callback();
    }
  }

  look();
  return { dispose: () => clearInterval(timer) };
}
