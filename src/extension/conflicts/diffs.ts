import { posix } from 'node:path';
import * as vscode from 'vscode';
import { BEHIND } from '../documents/report';
import type { FileInConflict } from './store';
import { sideNames, versionUri, type Side } from './versions';

/** What has landed against what the task wants, and behind that each against the base. */
export async function showDiffs(target: FileInConflict) {
  const { conflict, file } = target;
  const names = sideNames(conflict);
  const title = (side: Side) => names[side] + (file[side] === null ? ' (no file)' : '');
  const open = (left: Side, right: Side, options = {}) =>
    vscode.commands.executeCommand(
      'vscode.diff',
      versionUri(target, left),
      versionUri(target, right),
      `${posix.basename(file.path)}: ${title(left)} ↔ ${title(right)}`,
      { preview: false, viewColumn: vscode.ViewColumn.One, ...options },
    );
  await open('landed', 'task');
  // Where both sides added the file, there is no base to compare with.
  if (file.base === null) return;
  // Each new tab goes just after the one in front.
  for (const side of ['task', 'landed'] as const) await open('base', side, BEHIND);
}
