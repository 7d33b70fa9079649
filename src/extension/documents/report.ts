import { statSync } from 'node:fs';
import * as vscode from 'vscode';
import { BASE_CONFLICT, type Conflict } from '../../engine/run/view/conflict';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { documentUri } from './documents';

/** Opens a tab without showing it. */
export const BEHIND = { background: true, preserveFocus: true };

export const PREVIEW = 'vscode.markdown.preview.editor';

export const baseReportUri = ({ run, report }: Conflict) =>
  documentUri('Conflict with the base.md', {
    file: report,
    savedAt: statSync(report, { throwIfNoEntry: false })?.mtimeMs,
    conflict: { run, task: BASE_CONFLICT },
  });

const preview = (uri: vscode.Uri, options = {}) =>
  vscode.commands.executeCommand('vscode.openWith', uri, PREVIEW, {
    preview: false,
    ...options,
  });

export const showRunReport = ({ report }: RunView) => report && preview(vscode.Uri.file(report));

/** Opens the report under a descriptive name, since its file is named only by the task's id. */
export function showConflictReport(
  { run }: RunView,
  { id, conflictReport: file }: TaskView,
  options = {},
) {
  if (!file) return;
  const name = `Conflict in Task ${id}.md`;
  const uri = documentUri(name, {
    file,
    savedAt: statSync(file).mtimeMs,
    conflict: { run, task: id },
  });
  return preview(uri, { viewColumn: vscode.ViewColumn.One, ...options });
}
