import * as vscode from 'vscode';
import type { RunView, TaskStatus } from '../../engine/run/view/run-view';
import { mayHoldPlan } from '../activation/plans';
import { TASK_LOOKS } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { taskSummary } from '../run-model/summary';
import { plain } from '../text';
import { tasksIn } from './plan-tasks';

/** Characters stand in for the states' icons, since decorations cannot hold codicons. */
const MARKS: Record<TaskStatus, string> = {
  pending: '○',
  running: '●',
  completed: '◐',
  merged: '✓',
  failed: '✗',
  conflict: '!',
  interrupted: '!',
  waiting: '?',
  skipped: '–',
};

function statesIn(document: vscode.TextDocument, view: RunView): vscode.DecorationOptions[] {
  return tasksIn(document, view).flatMap(({ task, line: { end } }) => {
    if (!task) return [];
    const contentText = `${MARKS[task.state]} ${plain(taskSummary(task, view))}`;
    const color = new vscode.ThemeColor(TASK_LOOKS[task.state].color);
    return { range: new vscode.Range(end, end), renderOptions: { after: { contentText, color } } };
  });
}

/** Shows each task's state in its plan's latest run, beside its heading. */
export function showStatesBesideHeadings(runs: RunStore) {
  const type = vscode.window.createTextEditorDecorationType({
    after: { margin: '0 0 0 2ch', fontWeight: 'normal' },
  });
  let pause: NodeJS.Timeout | undefined;

  function draw() {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const view = mayHoldPlan(document) && runs.latestOf(document.uri);
      editor.setDecorations(type, view ? statesIn(document, view) : []);
    }
  }

  return vscode.Disposable.from(
    type,
    runs.onDidChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (!mayHoldPlan(document)) return;
      clearTimeout(pause);
      pause = setTimeout(draw, 200);
    }),
    { dispose: () => clearTimeout(pause) },
  );
}
