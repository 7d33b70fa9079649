import * as vscode from 'vscode';
import { logFailure } from '../engine/api/log';

/** Logs any failure of work that the user is not waiting for, without showing it to them. */
export function inBackground(name: string, work: Thenable<unknown>): void {
  work.then(undefined, logFailure(name));
}

/** Sets a key that the `when` clauses of package.json read. */
export const setContext = (key: string, value: unknown) =>
  inBackground(`Setting ${key}`, vscode.commands.executeCommand('setContext', key, value));
