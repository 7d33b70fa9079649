// The one place that uses the merge editor, whose commands are not part of VS Code's API.
import * as vscode from 'vscode';
import { debug } from '../../engine/base/log';
import { inBackground } from '../background';
import { plain } from '../text';
import { showDiffs } from './diffs';
import type { FileInConflict } from './store';
import { sideNames, versionUri } from './versions';

const OPENING_MS = 30_000;

/** The command returns before the editor is there, and leaves the keyboard where it was. */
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

/** Opening replaces the output's conflict markers with the base's text. */
export async function openMergeEditor(target: FileInConflict) {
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
 * Saves and closes the active merge editor; false if the user went back to it. It is also true
 * after "Complete with Conflicts", so it never shows that the conflicts were settled.
 */
export async function completeMergeEditor(): Promise<boolean> {
  const result = await vscode.commands.executeCommand<{ successful: boolean } | undefined>(
    'mergeEditor.acceptMerge',
  );
  return result?.successful ?? false;
}
