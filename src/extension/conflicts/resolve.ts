import * as vscode from 'vscode';
import { droppedEditsIn, resolveFile } from '../../engine/run/operations/resolve';
import type { Resolution } from '../../engine/run/view/conflict';
import type { Services } from '../services';
import { plain } from '../text';
import { mergeAndReview } from './base';
import { showDiffs } from './diffs';
import { completeMergeEditor, openMergeEditor } from './merge-editor';
import type { FileInConflict } from './store';
import { closeMergeEditorOf, closeTabsOf } from './tabs';
import { describeClash, isMergeable, sideNames } from './versions';

const ROLES = { landed: ' (landed)', task: ' (to land)' };

/** Records one file's resolution, then shows the next file, or lands the task after the last. */
async function settle(services: Services, target: FileInConflict, resolution: Resolution) {
  // A merge editor left open could later save its own text over the resolution.
  if (!(await closeMergeEditorOf(target))) return;
  const conflict = await resolveFile(target.conflict, target.file.path, resolution);
  services.conflicts.put(conflict);
  await closeTabsOf(target);
  const file = conflict.files.find(({ resolved }) => !resolved);
  const view = services.runs.get(conflict.run);
  if (file) await showDiffs({ conflict, file });
  else if (view && conflict.branches) await mergeAndReview(services, view);
  else if (view) await services.steer(view, [{ kind: 'accept', task: conflict.task.id }]);
}

export async function takeSide(services: Services, target: FileInConflict) {
  const names = sideNames(target.conflict);
  const sides = (['landed', 'task'] as const).map((side) => ({
    side,
    label: target.file[side] === null ? '$(trash) Leave the file out' : '$(file) Keep the file',
    description: plain(`as in ${names[side]}${target.conflict.branches ? '' : ROLES[side]}`),
  }));
  const edited = {
    side: 'edited' as const,
    label: '$(edit) Keep my own version',
    description: "as it is now in the task's worktree",
  };
  const items = isMergeable(target.file) ? sides : [...sides, edited];
  const choice = await vscode.window.showQuickPick(items, {
    title: plain(`${target.file.path}: ${describeClash(target)}`),
    placeHolder: 'Take one side whole',
    matchOnDescription: true,
    // The next file's diffs may still be opening, and would take the focus.
    ignoreFocusOut: true,
  });
  if (choice) await settle(services, target, choice.side);
}

export const startResolving = (services: Services, target: FileInConflict) =>
  isMergeable(target.file) ? openMergeEditor(target) : takeSide(services, target);

/** Saves the output, and asks before it is taken with edits missing. */
async function checkOutput({ file }: FileInConflict) {
  // Not by path alone: the Git extension opens documents of its own under the same one.
  const output = vscode.Uri.file(file.output).toString();
  await vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === output)?.save();
  const dropped = await droppedEditsIn(file);
  if (!dropped) return 'edited';
  // Enter presses the first button, so that one is the safe choice.
  const [goBack, drop] = ['Keep Resolving', 'Drop the Edits'];
  const places = dropped === 1 ? 'one place' : `${dropped} places`;
  const detail = `In ${places} it still has the text from before either task. Landing it now would drop the tasks' edits there.`;
  const message = `${plain(file.path)} is not fully resolved.`;
  const choice = await vscode.window.showWarningMessage(
    message,
    { modal: true, detail },
    goBack,
    drop,
  );
  return choice && (choice === drop ? 'dropping-edits' : 'resolve');
}

export async function markResolved(services: Services, target: FileInConflict) {
  // Git has left one side there with no marker, so what the file holds is nobody's choice yet.
  if (!isMergeable(target.file)) return takeSide(services, target);
  const next = await checkOutput(target);
  if (next === 'resolve') await openMergeEditor(target);
  else if (next) await settle(services, target, next);
}

/** Checks before the merge editor closes, so that going back finds it as it was. */
export async function completeMerge(services: Services, target: FileInConflict) {
  const next = await checkOutput(target);
  if (next && next !== 'resolve' && (await completeMergeEditor()))
    await settle(services, target, next);
}
