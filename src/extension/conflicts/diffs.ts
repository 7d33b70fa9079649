import { posix } from 'node:path';
import * as vscode from 'vscode';
import { tasksLabel } from '../../engine/api/basics';
import type { ConflictView, ConflictFile } from '../../engine/api/runs';
import { BEHIND, documentUri, sourceOf } from '../documents/documents';
import type { FileInConflict } from './store';

// This file opens and describes the three versions of a conflicting file.

export type Side = 'base' | 'landed' | 'task';

export function versionUri({ conflict, file }: FileInConflict, side: Side) {
  const about = { run: conflict.run, task: conflict.task.id, file: file.path };
  return documentUri(`${side}/${file.path}`, { file: file[side] ?? undefined, conflict: about });
}

/** Whether a document is one of the file's three versions, or the result of its merge. */
export function shows(uri: vscode.Uri, { conflict, file }: FileInConflict) {
  if (uri.scheme === 'file') return uri.fsPath === vscode.Uri.file(file.output).fsPath;
  const about = sourceOf(uri).conflict;
  return about?.run === conflict.run && about.task === conflict.task.id && about.file === file.path;
}

export const landedName = ({ against }: ConflictView) =>
  against.length ? tasksLabel(against.map(({ id }) => id)) : 'the branch';

export const sideNames = (conflict: ConflictView): Record<Side, string> => ({
  base: 'Base',
  landed: landedName(conflict),
  task: `Task ${conflict.task.id}`,
  ...conflict.branches,
});

/** A file can be merged only if it is text and both sides have it. Otherwise one side is chosen. */
export const isMergeable = ({ binary, landed, task }: ConflictFile) =>
  !binary && landed !== null && task !== null;

export function describeClash({ conflict, file }: FileInConflict) {
  const names = sideNames(conflict);
  if (file.landed === null && file.task === null) return 'removed by both';
  if (file.landed === null || file.task === null) {
    const [has, lacks] =
      file.task === null ? [names.landed, names.task] : [names.task, names.landed];
    return file.base === null ? `added by ${has}` : `deleted by ${lacks}`;
  }
  return `${file.binary ? 'binary, ' : ''}${file.base === null ? 'added' : 'changed'} by both`;
}

/**
 * Opens a diff of the landed version against the task's, and background tabs that compare each with
 * the base.
 */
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
  // Each tab is inserted just after the active one, so these are opened in reverse order.
  for (const side of ['task', 'landed'] as const) await open('base', side, BEHIND);
}
