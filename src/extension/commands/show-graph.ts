import * as vscode from 'vscode';
import { debug } from '../../engine/base/log';
import { showGraphOf } from '../graph/view';
import { choosePlan, type PlanArgument } from '../plans/choose';
import type { Services } from '../services';

export async function showGraph({ runs }: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (!plan) return;
  if (!vscode.window.visibleTextEditors.some(({ document }) => document === plan)) {
    await vscode.window.showTextDocument(plan, { viewColumn: vscode.ViewColumn.One });
  }
  showGraphOf(plan, runs);
}

/** Brings the view back after a reload, or closes it if its plan is gone. */
export async function restoreGraph(
  { runs }: Services,
  panel: vscode.WebviewPanel,
  state: { plan?: string } | undefined,
) {
  try {
    const plan = await vscode.workspace.openTextDocument(vscode.Uri.parse(state?.plan ?? '', true));
    showGraphOf(plan, runs, panel);
  } catch (error) {
    debug('Restoring the graph view failed', error);
    panel.dispose();
  }
}
