import * as vscode from 'vscode';
import { debug } from '../../engine/api/log';
import { droppedEditsIn, resolveFile, type Resolution } from '../../engine/api/runs';
import { inBackground } from '../background';
import { confirm } from '../notice';
import { save } from '../plans/document';
import type { Services } from '../services';
import { plain } from '../text';
import { mergeAndReview } from './base';
import { describeClash, isMergeable, showDiffs, sideNames, versionUri } from './diffs';
import type { FileInConflict } from './store';
import { closeMergeEditorOf, closeTabsOf } from './tabs';

// Only this file calls the merge editor's commands, which are not part of VS Code's public API.

const OPENING_MS = 30_000;

/**
 * Focuses the merge editor once it appears. The command that opens it returns before that, and does
 * not move the focus.
 */
function focusWhenShown(output: vscode.Uri) {
  const listener = vscode.window.onDidChangeVisibleTextEditors(look);
  setTimeout(() => void listener.dispose(), OPENING_MS).unref();
  look(vscode.window.visibleTextEditors);

  function look(editors: readonly vscode.TextEditor[]) {
    if (!editors.some(({ document }) => document.uri.toString() === output.toString())) return;
    listener.dispose();
    inBackground(
      'Focusing the merge editor',
      vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup'),
    );
  }
}

/** Opens the merge editor, which replaces each conflict in the output file with the base's text. */
async function openMergeEditor(target: FileInConflict) {
  const { conflict, file } = target;
  const names = sideNames(conflict);
  const output = vscode.Uri.file(file.output);
  const input = (side: 'landed' | 'task', description: string, detail: string) => ({
    uri: versionUri(target, side),
    title: plain(names[side]),
    description: plain(description),
    detail: conflict.branches ? undefined : detail,
  });
  try {
    await vscode.commands.executeCommand('_open.mergeEditor', {
      base: versionUri(target, 'base'),
      input1: input('landed', conflict.against.map(({ name }) => name).join(', '), 'landed'),
      input2: input('task', conflict.branches ? '' : conflict.task.name, 'to land'),
      output,
    });
    focusWhenShown(output);
  } catch (error) {
    debug('Opening the merge editor failed', error);
    await showDiffs(target);
    await vscode.window.showTextDocument(output, { viewColumn: vscode.ViewColumn.Beside });
    void vscode.window.showInformationMessage(
      'This editor has no merge editor. Edit the file, then choose Mark as Resolved.',
    );
  }
}

/**
 * Saves and closes the active merge editor. Returns false if the user chose to keep editing. It
 * also returns true after "Complete with Conflicts", so true does not mean that every conflict was
 * resolved.
 */
async function completeMergeEditor(): Promise<boolean> {
  const result = await vscode.commands.executeCommand<{ successful: boolean } | undefined>(
    'mergeEditor.acceptMerge',
  );
  return result?.successful ?? false;
}

const ROLES = { landed: ' (landed)', task: ' (to land)' };

/** Records one file's resolution, then shows the next file, or lands the task after the last. */
async function applyResolution(services: Services, target: FileInConflict, resolution: Resolution) {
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
    placeHolder: 'Choose the version of the whole file to keep',
    matchOnDescription: true,
    // The next file's diffs may still be opening, and would take the focus.
    ignoreFocusOut: true,
  });
  if (choice) await applyResolution(services, target, choice.side);
}

export const startResolving = (services: Services, target: FileInConflict) =>
  isMergeable(target.file) ? openMergeEditor(target) : takeSide(services, target);

/** Saves the merge result, and asks for confirmation if it would drop the tasks' edits. */
async function checkOutput({ file }: FileInConflict) {
  // Not by path alone: the Git extension opens documents of its own under the same one.
  const output = vscode.Uri.file(file.output).toString();
  await save(vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === output));
  const dropped = await droppedEditsIn(file);
  if (!dropped) return 'edited';
  // Enter presses the first button, so that one is the safe choice.
  const [goBack, drop] = ['Keep Resolving', 'Drop the Edits'];
  const places = dropped === 1 ? 'one place' : `${dropped} places`;
  const detail = `In ${places} it still has the text from before either task. Landing it now would drop the tasks' edits there.`;
  const choice = await confirm(`${file.path} is not fully resolved.`, detail, goBack, drop);
  return choice && (choice === drop ? 'dropping-edits' : 'resolve');
}

export async function markResolved(services: Services, target: FileInConflict) {
  // For such a file, git leaves one side in the worktree with no conflict markers, so the user must
  // still choose a side.
  if (!isMergeable(target.file)) return takeSide(services, target);
  const next = await checkOutput(target);
  if (next === 'resolve') await openMergeEditor(target);
  else if (next) await applyResolution(services, target, next);
}

/** Checks the result before closing the merge editor, so that the user can keep resolving in it. */
export async function completeMerge(services: Services, target: FileInConflict) {
  const next = await checkOutput(target);
  if (next && next !== 'resolve' && (await completeMergeEditor()))
    await applyResolution(services, target, next);
}
