import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';
import { listOf } from '../../engine/api/basics';
import { breakdown, type RunView, type TaskView } from '../../engine/api/runs';
import { runSummary, taskSummary, taskTitle } from '../run-model/appearance';

const LINE_LIMIT = 600;

function tooltip(title: string, ...lines: (string | false | null | undefined)[]) {
  const markdown = new vscode.MarkdownString('**').appendText(title.trim()).appendMarkdown('**');
  for (const line of lines) {
    if (line) markdown.appendText(`\n${stripVTControlCharacters(line).slice(0, LINE_LIMIT)}`);
  }
  return markdown;
}

export const runTooltip = (view: RunView, summary = runSummary(view)) =>
  tooltip(
    view.spec.title,
    summary,
    view.halt?.message,
    ...(view.status === 'halted' ? breakdown(view) : []).map(
      ({ label, tasks }) => tasks.length > 0 && `${label}: ${tasks.map(({ id }) => id).join(', ')}`,
    ),
    `Branch: ${view.branch}`,
    `Started: ${new Date(view.startedAt).toLocaleString()}`,
    ...view.notes,
  );

export const taskTooltip = (task: TaskView, view: RunView) =>
  tooltip(
    taskTitle(task),
    !(task.state === 'pending' && task.waitingFor.length > 0) && taskSummary(task, view),
    task.error,
    task.waiting?.message ?? task.message,
    task.state === 'running' && task.activity,
    ...task.waitingFor.map(({ id, why }) => `Waits for ${id}: ${why}`),
    `Agent: ${task.agent}`,
    task.node && `Node: ${task.node}`,
    task.container && `Container: ${task.container}`,
    task.undeclaredFiles.length > 0 && `Not declared: ${listOf(task.undeclaredFiles)}`,
    task.missingFiles.length > 0 && `Declared but not created: ${listOf(task.missingFiles)}`,
  );
