// A run's merge into its base branch, and the review of a conflict with that base.
import * as vscode from 'vscode';
import { mergeRun } from '../../engine/run/operations/merge';
import { BASE_CONFLICT } from '../../engine/run/view/conflict';
import type { RunView } from '../../engine/run/view/run-view';
import { inBackground } from '../background';
import { baseReportUri, BEHIND, PREVIEW } from '../documents/report';
import type { Services } from '../services';
import { plain } from '../text';
import { showDiffs } from './diffs';
import { showConflictNotice } from './notice';

/** Merges, or goes on with a merge whose conflict has been resolved. It does not wait for a click. */
export async function mergeAndReview(services: Services, { run, spec, branch }: RunView) {
  const title = plain(`Merging ${branch}`);
  const result = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (progress, token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort());
      const onProgress = (text: string) => progress.report({ message: plain(text) });
      return mergeRun(spec.checkout, run, { signal: controller.signal, onProgress });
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
  if (!(await vscode.window.showErrorMessage(plain(summary), 'Show Output'))) return;
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ content: message }),
  );
}
