import { join } from 'node:path';
import * as vscode from 'vscode';
import { taskChanges, type Version } from '../../engine/run/view/changes';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { documentUri } from '../documents/documents';
import { taskTitle } from '../run-model/appearance';
import { plain } from '../text';

/** Opens the multi-file diff editor on one task's changes, or on all that the run has landed. */
export async function showChanges(view: RunView, task?: TaskView) {
  const { checkout } = view.spec;
  const title = plain(task ? taskTitle(task) : view.branch);
  const changes = await taskChanges(view, task?.id ?? null);
  if (!changes.length) return void vscode.window.showInformationMessage(`${title} has no changes.`);

  function uriOf(path: string, version: Version | null, about = {}) {
    if (!version) return undefined;
    // Read-only, since an agent may be at work on it; the time makes the editor read it afresh.
    return 'file' in version
      ? documentUri(path, { file: version.file, savedAt: Date.now(), ...about })
      : documentUri(version.path, { version: { checkout, ...version }, ...about });
  }
  const resources = changes.map(({ path, before, after }) => [
    vscode.Uri.file(join(checkout, path)),
    uriOf(path, before),
    uriOf(path, after, { review: { run: view.run, task: task?.id ?? null, path } }),
  ]);
  await vscode.commands.executeCommand('vscode.changes', title, resources);
}
