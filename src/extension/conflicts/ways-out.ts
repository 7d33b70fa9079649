// The ways out that order the tasks, so that the conflict does not come back.
import { existsSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_FILE } from '../../engine/config/config';
import { withSequential } from '../../engine/config/edit';
import { addDependency } from '../../engine/plan/graph/edits';
import { parsePlan } from '../../engine/plan/parse';
import { applyEdits } from '../../engine/plan/text';
import { Refusal } from '../../engine/refusal';
import { resume } from '../runs/resume';
import type { TaskInRun } from '../runs/targets';
import type { Services } from '../services';

async function rivalsOf({ conflicts }: Services, { view, task }: TaskInRun) {
  const { against } = await conflicts.read(view, task.id);
  if (against.length) return against.map(({ id }) => id);
  throw new Refusal(`Task ${task.id} conflicts with a commit that no task made. Run it again.`);
}

/** Through the editor, so that unsaved edits are kept and the change can be undone. */
async function rewrite(file: string, change: (text: string) => string) {
  const uri = vscode.Uri.file(file);
  if (!existsSync(file)) await vscode.workspace.fs.writeFile(uri, new Uint8Array());
  const document = await vscode.workspace.openTextDocument(uri);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(uri, new vscode.Range(0, 0, document.lineCount, 0), change(document.getText()));
  await vscode.workspace.applyEdit(edit);
  if (document.isDirty && !(await document.save())) throw new Refusal(`Could not save ${file}.`);
}

export async function addDependsOn(services: Services, target: TaskInRun) {
  const { view, task } = target;
  const rivals = await rivalsOf(services, target);
  await rewrite(view.spec.planFile, (text) =>
    rivals.reduce(
      (text, id) => applyEdits(text, addDependency(parsePlan(text), task.id, id)),
      text,
    ),
  );
  await resume(services, view.run, [task.id]);
}

export async function markSequential(services: Services, target: TaskInRun) {
  const { checkout, planFile } = target.view.spec;
  const plan = relative(checkout, planFile).replaceAll(sep, '/');
  const ids = [...(await rivalsOf(services, target)), target.task.id];
  await rewrite(join(checkout, CONFIG_FILE), (text) => withSequential(text, plan, ids));
  await resume(services, target.view.run, [target.task.id]);
}
