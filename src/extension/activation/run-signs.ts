import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { ownRuns, SOMEONE_WAITS } from '../remembered';

const STATE = join('.claude', 'run-state');
const POLL_MS = 2000;

const holdsLease = (state: string) =>
  existsSync(state) && readdirSync(state).some((name) => /^repo(-\d+)?\.lock$/.test(name));

const isLocked = (folder: string): boolean =>
  holdsLease(join(folder, STATE)) || (dirname(folder) !== folder && isLocked(dirname(folder)));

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
    const left = ownRuns(context).list().length > 0 || context.workspaceState.get(SOMEONE_WAITS);
    if (left || folders.some(({ uri }) => isLocked(uri.fsPath))) {
      clearInterval(timer);
      callback();
    }
  }

  look();
  return { dispose: () => clearInterval(timer) };
}
