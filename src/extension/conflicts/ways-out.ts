// The ways out that order the tasks, so that the conflict does not come back.
import { relative, sep } from 'node:path';
import { Refusal } from '../../engine/base/refusal';
import { withSequential } from '../../engine/plan/config/edit';
import { addDependency } from '../../engine/plan/graph/edits';
import { parsePlan } from '../../engine/plan/parse';
import { editConfig } from '../edit-config';
import { documentOf, editDocument } from '../plans/document';
import type { TaskInRun } from '../run-model/targets';
import type { Services } from '../services';

async function rivalsOf({ conflicts }: Services, { view, task }: TaskInRun) {
  const { against } = await conflicts.read(view, task.id);
  if (against.length) return against.map(({ id }) => id);
  throw new Refusal(`Task ${task.id} conflicts with a commit that no task made. Run it again.`);
}

export async function addDependsOn(services: Services, target: TaskInRun) {
  const { view, task } = target;
  const rivals = await rivalsOf(services, target);
  const plan = await documentOf(view.spec.planFile);
  const text = plan.getText();
  await editDocument(plan, text, addDependency(parsePlan(text), task.id, ...rivals));
  await services.resume(view.run, [task.id]);
}

export async function markSequential(services: Services, target: TaskInRun) {
  const { checkout, planFile } = target.view.spec;
  const plan = relative(checkout, planFile).replaceAll(sep, '/');
  const ids = [...(await rivalsOf(services, target)), target.task.id];
  await editConfig(checkout, (text) => withSequential(text, plan, ids));
  await services.resume(target.view.run, [target.task.id]);
}
