// The three versions of a file in conflict, as documents and in words.
import * as vscode from 'vscode';
import { tasksLabel } from '../../engine/base/words';
import type { Conflict, ConflictFile } from '../../engine/run/view/conflict';
import { documentUri, sourceOf } from '../documents/documents';
import type { FileInConflict } from './store';

export type Side = 'base' | 'landed' | 'task';

export function versionUri({ conflict, file }: FileInConflict, side: Side) {
  const about = { run: conflict.run, task: conflict.task.id, file: file.path };
  return documentUri(`${side}/${file.path}`, { file: file[side] ?? undefined, conflict: about });
}

/** Whether a document is one of the file's versions, or its output. */
export function shows(uri: vscode.Uri, { conflict, file }: FileInConflict) {
  if (uri.scheme === 'file') return uri.fsPath === vscode.Uri.file(file.output).fsPath;
  const about = sourceOf(uri).conflict;
  return about?.run === conflict.run && about.task === conflict.task.id && about.file === file.path;
}

export const landedName = ({ against }: Conflict) =>
  against.length ? tasksLabel(against.map(({ id }) => id)) : 'the branch';

export const sideNames = (conflict: Conflict): Record<Side, string> => ({
  base: 'Base',
  landed: landedName(conflict),
  task: `Task ${conflict.task.id}`,
  ...conflict.branches,
});

/** Only two texts can be merged. Otherwise one side is taken whole. */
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
