import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import {
  BASE_CONFLICT,
  baseStatus,
  deleteMergedBranch,
  mergeRun,
  switchToBranch,
  type RunView,
} from '../../engine/api/runs';
import { inBackground } from '../background';
import { showDiffs } from '../conflicts/diffs';
import { showConflictNotice } from '../conflicts/review';
import { baseReportUri, BEHIND } from '../documents/documents';
import { showText } from '../errors';
import { howFarMoved } from '../run-model/bases';
import type { Services } from '../services';
import { plain, PREVIEW } from '../text';
import { busy, confirm } from './run-commands';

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

// A run's merge into its base branch, and the review of a conflict with that base.

/** Merges, or continues a merge whose conflict has been resolved. It does not wait for a click. */
export async function mergeAndReview(services: Services, { run, spec, branch }: RunView) {
  const title = plain(`Merging ${branch}`);
  const result = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (progress, token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort());
      const onProgress = (text: string) => progress.report({ message: plain(text) });
      return mergeRun({ cwd: spec.checkout, run, signal: controller.signal, onProgress });
    },
  );
  await services.poller.refresh();
  if (result.outcome === 'conflict') await review(services, result.run, result.message);
  else if (result.outcome === 'unverified')
    inBackground('Showing a failure', showFailure(result.message));
  else void vscode.window.showInformationMessage(plain(result.message));
}

async function review({ conflicts, tree }: Services, view: RunView, message: string) {
  const conflict = await conflicts.read(view, BASE_CONFLICT);
  const file = conflict.files.find(({ resolved }) => !resolved);
  await tree.reveal({ run: view.run, task: BASE_CONFLICT });
  if (!file) return void vscode.window.showWarningMessage(plain(message));
  await showDiffs({ conflict, file });
  const where = { viewColumn: vscode.ViewColumn.One, preview: false, ...BEHIND };
  await vscode.commands.executeCommand('vscode.openWith', baseReportUri(conflict), PREVIEW, where);
  showConflictNotice(conflicts, { conflict, file });
}

async function showFailure(message: string) {
  const [summary = ''] = message.split('\n');
  if (await vscode.window.showErrorMessage(plain(summary), 'Show Output')) await showText(message);
}

export async function deleteBranch({ runs }: Services, view: RunView) {
  const { run, branch, spec } = view;
  const detail = `Its work is already in ${spec.baseBranch}.`;
  if (!(await confirm(`Delete the branch ${branch}?`, detail, 'Delete'))) return;
  runs.put(await busy(() => deleteMergedBranch(spec.checkout, run)));
  vscode.window.setStatusBarMessage(plain(`Deleted ${branch}.`), 10_000);
}
