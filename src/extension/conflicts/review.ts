import * as vscode from 'vscode';
import { inBackground } from '../background';
import { BEHIND, showConflictReport } from '../documents/report';
import type { TaskInRun } from '../run-model/targets';
import type { Services } from '../services';
import { showDiffs } from './diffs';
import { showConflictNotice } from './notice';

/** Opens the report and the diffs of the first file still in conflict. */
export async function reviewConflict({ conflicts, tree }: Services, { view, task }: TaskInRun) {
  const conflict = await conflicts.read(view, task.id);
  const file = conflict.files.find(({ resolved }) => !resolved) ?? conflict.files[0];
  await tree.reveal({ run: view.run, task: task.id });
  if (file) await showDiffs({ conflict, file });
  await showConflictReport(view, task, BEHIND);
  return conflict;
}

/** Reviews a conflict and leads to its first open file. It does not wait for the user's answer. */
export async function announceConflict(services: Services, target: TaskInRun) {
  const conflict = await reviewConflict(services, target);
  const file = conflict.files.find(({ resolved }) => !resolved);
  if (!file) return;
  if (!file.dropped) return showConflictNotice(services.conflicts, { conflict, file });
  const node = { run: conflict.run, task: conflict.task.id, file: file.path };
  // A file that was marked in a terminal lacks only the question about its dropped edits.
  const asking = vscode.commands.executeCommand('planloom.markResolved', node);
  inBackground('Announcing a conflict', asking);
}
