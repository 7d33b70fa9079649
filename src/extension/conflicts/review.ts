import * as vscode from 'vscode';
import { BEHIND, showConflictReport } from '../documents/report';
import type { TaskInRun } from '../run-model/targets';
import type { Services } from '../services';
import { plain } from '../text';
import { showDiffs } from './diffs';
import { landedName } from './versions';

/** Opens the report and the diffs of the first file still in conflict. */
export async function reviewConflict({ conflicts, tree }: Services, { view, task }: TaskInRun) {
  const conflict = await conflicts.read(view, task.id);
  const file = conflict.files.find(({ resolved }) => !resolved) ?? conflict.files[0];
  await tree.reveal({ run: view.run, task: task.id });
  if (file) await showDiffs({ conflict, file });
  await showConflictReport(task, BEHIND);
  return conflict;
}

export async function announceConflict(services: Services, target: TaskInRun) {
  const conflict = await reviewConflict(services, target);
  const [first, ...more] = conflict.files.filter(({ resolved }) => !resolved);
  if (!first) return;
  const where = first.path + (more.length ? ` and ${more.length} more` : '');
  const { id, name } = conflict.task;
  const message = `Task ${id}${name && name !== id ? ` (${name})` : ''} conflicts with ${landedName(conflict)} in ${where}.`;
  if (await vscode.window.showWarningMessage(plain(message), 'Resolve')) {
    const node = { run: conflict.run, task: id, file: first.path };
    await vscode.commands.executeCommand('planloom.resolveFile', node);
  }
}
