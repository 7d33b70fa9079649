import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { FileInConflict } from './store';
import { sideNames, versionUri, type Side } from './versions';

/** The last is left in front: what has landed against what the task wants. */
const PAIRS: [Side, Side][] = [
  ['base', 'landed'],
  ['base', 'task'],
  ['landed', 'task'],
];

export async function showDiffs(target: FileInConflict) {
  const { conflict, file } = target;
  const names = sideNames(conflict);
  const title = (side: Side) => names[side] + (file[side] === null ? ' (no file)' : '');
  // Where both sides added the file, there is no base to compare with.
  for (const [left, right] of PAIRS.filter(([left]) => left !== 'base' || file.base !== null)) {
    await vscode.commands.executeCommand(
      'vscode.diff',
      versionUri(target, left),
      versionUri(target, right),
      `${posix.basename(file.path)}: ${title(left)} ↔ ${title(right)}`,
      { preview: false, viewColumn: vscode.ViewColumn.One },
    );
  }
}
