// A run's merge into its base branch, and the review of a conflict with that base.
import * as vscode from 'vscode';
import { BASE_CONFLICT, mergeRun, type RunView } from '../../engine/api/runs';
import { inBackground } from '../background';
import { baseReportUri, BEHIND } from '../documents/documents';
import { showText } from '../errors';
import type { Services } from '../services';
import { plain, PREVIEW } from '../text';
import { showDiffs } from './diffs';
import { showConflictNotice } from './review';

/**
 * Merges a run, or continues a merge whose conflict has been resolved. It returns without waiting
 * for the user to dismiss a notification.
 */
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
