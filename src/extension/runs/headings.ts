import * as vscode from 'vscode';
import { parsePlan } from '../../engine/plan/parse';
import type { Plan } from '../../engine/plan/plan';
import type { RunView, TaskStatus } from '../../engine/run/view/run-view';
import { mayHoldPlan } from '../activation/plans';
import { TASK_LOOKS } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { taskSummary } from '../run-model/summary';
import { plain } from '../text';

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

const parsed = new WeakMap<vscode.TextDocument, { version: number; plan: Plan }>();

/** The tasks as the document has them now, which may not be as the run has them. */
function tasksIn(document: vscode.TextDocument) {
  let known = parsed.get(document);
  if (known?.version !== document.version) {
    known = { version: document.version, plan: parsePlan(document.getText()) };
    parsed.set(document, known);
  }
  return known.plan.tasks;
}

function statesIn(document: vscode.TextDocument, view: RunView): vscode.DecorationOptions[] {
  const byId = new Map(view.tasks.map((task) => [task.id, task]));
  return tasksIn(document).flatMap(({ id, name, heading }) => {
    const task = byId.get(id);
    // After tasks are renumbered, the id alone would pin a state on the wrong one.
    if (task?.name !== name) return [];
    const { end } = document.lineAt(document.positionAt(heading.start)).range;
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
      if (!parsed.has(document)) return;
      clearTimeout(pause);
      pause = setTimeout(draw, 200);
    }),
    { dispose: () => clearTimeout(pause) },
  );
}
