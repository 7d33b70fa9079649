import * as vscode from 'vscode';
import { Refusal } from '../../engine/base/refusal';
import { propose } from '../../engine/run/operations/propose';
import { startRun } from '../../engine/run/operations/start';
import { approve } from '../approval/gate';
import { saveInputs } from '../approval/inputs';
import { choosePlan, type PlanArgument } from '../plans/choose';
import type { Services } from '../services';

const withStatus = <T>(title: string, work: () => Promise<T>) =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);

export async function runPlan({ runs }: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (!plan) return;
  if (plan.isUntitled) throw new Refusal('Save the plan in a git repository, then run it.');
  const proposeIt = () => propose(plan.uri.fsPath);
  await saveInputs(plan.uri.fsPath);
  const approved = await approve(await withStatus('Checking the plan', proposeIt), proposeIt);
  if (approved) runs.adopt(await withStatus('Starting the run', () => startRun(approved)));
}
