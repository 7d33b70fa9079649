import * as vscode from 'vscode';
import { logFailure } from '../engine/api/log';

/** Logs any failure of work that the user is not waiting for, without showing it to them. */
export function inBackground(name: string, work: Thenable<unknown>): void {
  work.then(undefined, logFailure(name));
}

const contexts = new Map<string, unknown>();

/**
 * Sets a key that the `when` clauses of package.json read. An unchanged value is not sent again,
 * because a live run sets some keys at every redraw, and a busy window would fall behind.
 */
export function setContext(key: string, value: unknown) {
  if (contexts.get(key) === value) return;
  contexts.set(key, value);
  inBackground(`Setting ${key}`, vscode.commands.executeCommand('setContext', key, value));
}
