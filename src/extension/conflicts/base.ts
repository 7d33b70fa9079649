// A run's merge into its base branch, and the review of a conflict with that base.
import * as vscode from 'vscode';
import {
  BASE_CONFLICT,
  describeProposal,
  mergeRun,
  type Proposal,
  type RunView,
} from '../../engine/api/runs';
import { inBackground } from '../background';
import { baseReportUri, BEHIND, showText } from '../documents/documents';
import { confirm } from '../notice';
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
  let isDeclined = false;
  const approve = async (proposal: Proposal) => {
    isDeclined = !(await approveImport(proposal));
    return !isDeclined;
  };
  const result = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (progress, token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort());
      const onProgress = (text: string) => progress.report({ message: plain(text) });
      const { signal } = controller;
      return mergeRun({ cwd: spec.checkout, run, signal, onProgress, approve }).catch(
        (error: unknown) => {
          if (!isDeclined) throw error;
        },
      );
    },
  );
  if (!result) return;
  await services.poller.refresh();
  if (result.outcome === 'conflict') await review(services, result.run, result.message);
  else if (result.outcome === 'unverified')
    inBackground('Showing a failure', showFailure(result.message));
  else void vscode.window.showInformationMessage(plain(result.message));
}

/**
 * Asks in a dialog, because the approval page follows and edits the plan in the checkout, whereas
 * an imported run is merged with the plan that it came with.
 */
function approveImport(proposal: Proposal) {
  // These two describe how a run starts, and "Branch" says that the checkout is not touched.
  const facts = describeProposal(proposal).filter(
    ({ label }) => !['Mode', 'Branch'].includes(label),
  );
  const detail = [
    'It was imported, and merging it runs its code here. These settings come from your own config, and also apply to any follow-up.',
    '',
    ...proposal.warnings.map(({ message }) => `Warning: ${message}`),
    ...facts.map(({ label, lines }) => `${label}: ${lines.join(' ')}`),
  ];
  const question = `Approve "${proposal.spec.title}" on this machine?`;
  return confirm(question, detail.join('\n'), 'Approve and Merge');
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
  if (await vscode.window.showErrorMessage(plain(summary), 'Show Output'))
    await showText('Verify.log', message);
}
