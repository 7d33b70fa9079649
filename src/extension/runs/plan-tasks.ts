import type * as vscode from 'vscode';
import { parsePlan } from '../../engine/plan/parse';
import type { Plan } from '../../engine/plan/plan';
import type { RunView } from '../../engine/run/view/run-view';

const parsed = new WeakMap<vscode.TextDocument, { version: number; plan: Plan }>();

/** The tasks as the document has them now, each with its heading's line and its state in the run. */
export function tasksIn(document: vscode.TextDocument, view: RunView | undefined) {
  let known = parsed.get(document);
  if (known?.version !== document.version) {
    known = { version: document.version, plan: parsePlan(document.getText()) };
    parsed.set(document, known);
  }
  const byId = new Map(view?.tasks.map((task) => [task.id, task]));
  return known.plan.tasks.map((written) => {
    const task = byId.get(written.id);
    return {
      written,
      line: document.lineAt(document.positionAt(written.heading.start)).range,
      // After tasks are renumbered, the id alone would pin a state on the wrong one.
      task: task?.name === written.name ? task : undefined,
    };
  });
}
