import * as vscode from 'vscode';
import type { Resolution } from '../../engine/run/conflict';
import { resolveFile } from '../../engine/run/resolve';
import { resume } from '../runs/resume';
import type { Services } from '../services';
import { plain } from '../text';
import { showDiffs } from './diffs';
import { countDroppedEdits } from './dropped-edits';
import { completeMergeEditor, openMergeEditor } from './merge-editor';
import type { FileInConflict } from './store';
import { closeTabsOf } from './tabs';
import { describeClash, isMergeable, sideNames } from './versions';

/** Records one file's resolution, then shows the next file, or lands the task after the last. */
async function settle(services: Services, target: FileInConflict, resolution: Resolution) {
  const conflict = await resolveFile(target.conflict, target.file.path, resolution);
  services.conflicts.put(conflict);
  await closeTabsOf(target);
  const file = conflict.files.find(({ resolved }) => !resolved);
  if (file) await showDiffs({ conflict, file });
  else await resume(services, conflict.run, []);
}

export async function takeSide(services: Services, target: FileInConflict) {
  const names = sideNames(target.conflict);
  const sides = (['landed', 'task'] as const).map((side) => ({
    side,
    label: target.file[side] === null ? '$(trash) Leave the file out' : '$(file) Keep the file',
    description: plain(`as in ${names[side]} (${side === 'task' ? 'to land' : 'landed'})`),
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
  });
  if (choice) await settle(services, target, choice.side);
}

export const startResolving = (services: Services, target: FileInConflict) =>
  isMergeable(target.file) ? openMergeEditor(target) : takeSide(services, target);

/** Takes the output as it is now, but not behind the user's back if it drops edits. */
export async function markResolved(services: Services, target: FileInConflict) {
  const { path, output } = target.file;
  const { fsPath } = vscode.Uri.file(output);
  await vscode.workspace.textDocuments.find(({ uri }) => uri.fsPath === fsPath)?.save();
  // Git has left one side there with no marker, so what the file holds is nobody's choice yet.
  if (!isMergeable(target.file)) return takeSide(services, target);
  const dropped = await countDroppedEdits(target.file);
  if (dropped) {
    const goBack = { title: 'Keep Resolving' };
    const drop = { title: 'Drop the Edits' };
    const places = dropped === 1 ? 'one place' : `${dropped} places`;
    const choice = await vscode.window.showWarningMessage(
      `${plain(path)} is not fully resolved.`,
      {
        modal: true,
        detail: `In ${places} it still has the text from before either task. Landing it now would drop the tasks' edits there.`,
      },
      goBack,
      drop,
    );
    if (choice === goBack) await openMergeEditor(target);
    if (choice !== drop) return;
  }
  await settle(services, target, 'edited');
}

export async function completeMerge(services: Services, target: FileInConflict) {
  if (await completeMergeEditor()) await markResolved(services, target);
}
