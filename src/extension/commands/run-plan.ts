import * as vscode from 'vscode';
import { Refusal } from '../../engine/api/basics';
import { findRoot } from '../../engine/api/plans';
import {
  approveRun,
  haltedRunOf,
  propose,
  unmergedRunOf,
  type Overrides,
} from '../../engine/api/runs';
import { approve } from '../approval/gate';
import { saveInputs } from '../approval/inputs';
import { confirm } from '../notice';
import { choosePlan, type PlanArgument } from '../plans/choose';
import { analyzeDocument } from '../plans/document';
import { progressOf, runLook, taskTitle } from '../run-model/appearance';
import { pick } from '../run-model/targets';
import { merge } from '../runs/merge';
import type { Services } from '../services';
import { plain } from '../text';

const withStatus = <T>(title: string, work: () => Promise<T>) =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);

/**
 * Offers to merge an unmerged run of this plan, and returns whether to start a new run. Tasks are
 * ticked only on the run's branch, so a new run would repeat them.
 */
async function wantsRepeat(services: Services, planFile: string) {
  const finished = await unmergedRunOf(planFile);
  if (!finished) return true;
  const [merging, anew] = ['Merge…', 'Start a New Run'];
  const choice = await confirm(
    'This plan has a finished run that is not merged.',
    `Its work is on ${finished.branch}. A new run would do those tasks again.`,
    merging,
    anew,
  );
  if (choice === merging) await merge(services, finished);
  return choice === anew;
}

/**
 * Offers to resume a halted run of this plan, and returns whether to start a new run, which would
 * pay again for the tasks that have landed.
 */
async function wantsNewRun(services: Services, planFile: string) {
  const halted = await haltedRunOf(planFile);
  if (!halted) return wantsRepeat(services, planFile);
  const [resume, anew] = ['Resume', 'Start a New Run'];
  const choice = await confirm(
    `This plan has an unfinished run: ${runLook(halted).word}.`,
    `It has finished ${progressOf(halted.tasks)} tasks, on ${halted.branch}. A new run would do those again.`,
    resume,
    anew,
  );
  if (choice === resume) {
    services.runs.put(halted);
    await services.resume(halted.run);
  }
  return choice === anew;
}

/**
 * Returns the overrides for starting beside a live run, if there is one, or undefined if the user
 * chooses not to.
 */
async function besideOthers({ runs, poller }: Services, planFile: string) {
  await poller.refresh();
  const live = runs
    .all()
    .find(
      ({ status, spec }) => status === 'running' && findRoot(planFile) === findRoot(spec.planFile),
    );
  if (!live) return {};
  const detail =
    'A second run has its own branch, agents and budget. The two branches may conflict when you merge them.';
  const chosen = await confirm(`"${live.spec.title}" is still running.`, detail, 'Run Alongside');
  return chosen ? { alongside: true } : undefined;
}

export async function runPlan(services: Services, given: PlanArgument, overrides: Overrides = {}) {
  const plan = await choosePlan(given);
  if (!plan) return;
  if (plan.isUntitled) throw new Refusal('Save the plan in a git repository, then run it.');
  const planFile = plan.uri.fsPath;
  await saveInputs(planFile);
  const beside =
    (await wantsNewRun(services, planFile)) && (await besideOthers(services, planFile));
  if (!beside) return;
  const proposal = await withStatus('Checking the plan', () =>
    propose(planFile, { ...overrides, ...beside }),
  );
  const start = await approveRun(proposal, approve);
  if (start) services.runs.adopt(await withStatus('Starting the run', start));
}

const NONE_LEFT = 'This plan has no task left to run.';

const tasksLeftIn = (plan: vscode.TextDocument) =>
  analyzeDocument(plan)
    .graph.tasks.filter(({ done }) => !done)
    .map((task) => ({ label: plain(taskTitle(task)), value: task.id }));

/** Runs the plan's tasks up to the given one, with their dependencies. The run then pauses. */
export async function runUpTo(services: Services, given: PlanArgument, id?: string) {
  const plan = await choosePlan(given);
  if (!plan) return;
  const items = tasksLeftIn(plan);
  id ??= await pick('Run up to which task?', items, NONE_LEFT);
  if (id === undefined) return;
  const ids = items.map(({ value }) => value);
  const only = ids.slice(0, ids.indexOf(id) + 1);
  if (!only.length) throw new Refusal(`The plan no longer has a task ${id} to run.`);
  await runPlan(services, plan.uri, { only });
}

/** Runs the tasks that the user selects, with their dependencies. The run then pauses. */
export async function runSome(services: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (!plan) return;
  const items = tasksLeftIn(plan);
  if (!items.length) throw new Refusal(NONE_LEFT);
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Run Some Tasks',
    placeHolder: 'Select the tasks to run now. Their dependencies run too.',
    canPickMany: true,
  });
  if (chosen?.length) await runPlan(services, plan.uri, { only: chosen.map(({ value }) => value) });
}
