import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import {
  baseStatus,
  deleteMergedBranch,
  switchToBranch,
  type RunView,
} from '../../engine/api/runs';
import { mergeAndReview } from '../conflicts/base';
import { confirm } from '../notice';
import { howFarMoved } from '../run-model/bases';
import type { Services } from '../services';
import { plain } from '../text';
import { busy } from './run-commands';

export async function merge(services: Services, view: RunView) {
  const status = await busy(() => baseStatus(view));
  const { base, ahead, merged } = status;
  const moved = howFarMoved(status);
  const unsent = services.drafts.all().filter(({ run }) => run === view.run).length;
  const detail = [
    unsent > 0 && `You have ${count(unsent, 'unsent comment')} on this run.`,
    moved && `${moved} since the run began, so the branch is rebased on it first.`,
    view.spec.config.planloom.verify && 'The result must pass verify.',
    `Then ${base} gets ${count(ahead, 'commit')}. Your uncommitted work is left alone.`,
  ];
  const question = `Merge ${view.branch} into ${base}?`;
  // With nothing to merge, or nothing to merge into, the engine says so and changes nothing.
  if (!base || merged || (await confirm(question, detail.filter(Boolean).join(' '), 'Merge'))) {
    await mergeAndReview(services, view);
  }
}

export async function switchTo(view: RunView) {
  await busy(() => switchToBranch(view));
  void vscode.window.showInformationMessage(plain(`Switched to ${view.branch}.`));
}

export async function deleteBranch({ runs }: Services, view: RunView) {
  const { run, branch, spec } = view;
  const detail = `Its work is already in ${spec.baseBranch}.`;
  if (!(await confirm(`Delete the branch ${branch}?`, detail, 'Delete'))) return;
  runs.put(await busy(() => deleteMergedBranch(spec.checkout, run)));
  vscode.window.setStatusBarMessage(plain(`Deleted ${branch}.`), 10_000);
}
