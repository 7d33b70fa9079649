import { relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { Refusal } from '../../engine/api/basics';
import { addDependency, parsePlan, withSequential } from '../../engine/api/plans';
import { inBackground } from '../background';
import { BEHIND, showConflictReport } from '../documents/documents';
import { editConfig } from '../edit-config';
import { showNotice } from '../notice';
import { documentOf, editDocument } from '../plans/document';
import { planIdOf } from '../run-model/nodes';
import type { TaskInRun } from '../run-model/targets';
import type { Services } from '../services';
import { showDiffs, sideNames } from './diffs';
import type { ConflictStore, FileInConflict } from './store';
import { mergeEditorsOf } from './tabs';

/** The notice that is showing. There is one at a time. */
let current: vscode.Disposable | undefined;

function messageOf({ conflict, file }: FileInConflict) {
  const { id, name } = conflict.task;
  const others = conflict.files.filter(({ resolved }) => !resolved).length - 1;
  const where = file.path + (others > 0 ? ` and ${others} more` : '');
  const { task, landed } = sideNames(conflict);
  const called = name && name !== id && !conflict.branches ? ` (${name})` : '';
  return `${task}${called} conflicts with ${landed} in ${where}.`;
}

/** Says that a file is in conflict, until the user starts on it or the conflict is over. */
export function showConflictNotice(conflicts: ConflictStore, target: FileInConflict) {
  const { conflict, file } = target;
  const node = { run: conflict.run, task: conflict.task.id, file: file.path };
  function look() {
    const isOpen = conflicts
      .get(node.run, node.task)
      ?.files.some(({ path, resolved }) => path === file.path && !resolved);
    if (!isOpen || mergeEditorsOf(target).length > 0) current?.dispose();
  }
  current?.dispose();
  current = vscode.Disposable.from(
    showNotice(messageOf(target), 'Resolve', 'planloom.resolveFile', node),
    conflicts.onDidChange(look),
    vscode.window.tabGroups.onDidChangeTabs(look),
  );
  look();
}

/** Opens the report and the diffs of the first file still in conflict. */
export async function reviewConflict({ conflicts, tree }: Services, { view, task }: TaskInRun) {
  const conflict = await conflicts.read(view, task.id);
  const file = conflict.files.find(({ resolved }) => !resolved) ?? conflict.files[0];
  await tree.reveal({ run: view.run, task: task.id });
  if (file) await showDiffs({ conflict, file });
  await showConflictReport(view, task, BEHIND);
  return conflict;
}

/**
 * Opens a conflict for review, and prompts for its first unresolved file. It does not wait for the
 * user's answer.
 */
export async function announceConflict(services: Services, target: TaskInRun) {
  const conflict = await reviewConflict(services, target);
  const file = conflict.files.find(({ resolved }) => !resolved);
  if (!file) return;
  if (!file.dropped) return showConflictNotice(services.conflicts, { conflict, file });
  const node = { run: conflict.run, task: conflict.task.id, file: file.path };
  // The file was marked as resolved in a terminal, so the user only has to confirm its dropped
  // edits.
  const asking = vscode.commands.executeCommand('planloom.markResolved', node);
  inBackground('Announcing a conflict', asking);
}

// The commands below put the conflicting tasks in order, so that the conflict does not recur.

/** The ids, in the plan, of the landed tasks that this one conflicts with. */
async function rivalsOf({ conflicts }: Services, { view, task }: TaskInRun) {
  const { against } = await conflicts.read(view, task.id);
  if (against.length) return against.map(({ id }) => planIdOf(view, id));
  throw new Refusal(`Task ${task.id} conflicts with a commit that no task made. Run it again.`);
}

export async function addDependsOn(services: Services, target: TaskInRun) {
  const { view, task } = target;
  const rivals = await rivalsOf(services, target);
  const plan = await documentOf(view.spec.planFile);
  const text = plan.getText();
  await editDocument(
    plan,
    text,
    addDependency(parsePlan(text), planIdOf(view, task.id), ...rivals),
  );
  await services.resume(view.run, [task.id]);
}

export async function markSequential(services: Services, target: TaskInRun) {
  const { checkout, planFile } = target.view.spec;
  const plan = relative(checkout, planFile).replaceAll(sep, '/');
  const ids = [...(await rivalsOf(services, target)), planIdOf(target.view, target.task.id)];
  await editConfig(checkout, (text) => withSequential(text, plan, ids));
  await services.resume(target.view.run, [target.task.id]);
}
