import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import type { RunView, TaskView } from '../../engine/api/runs';
import { clickable } from '../clickable';
import { awaitsPerson, needsUser } from '../run-model/abilities';
import { costOf, joined, needYou, progressOf, runLook, TASK_LOOKS } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { runTooltip } from './rows';

function badgeOf(tasks: TaskView[]): vscode.ViewBadge {
  const needing = tasks.filter(needsUser).length;
  if (needing) return { value: needing, tooltip: needYou(needing) };
  const value = tasks.filter(({ state }) => state === 'running').length;
  return { value, tooltip: `${count(value, 'task')} ${value === 1 ? 'is' : 'are'} running` };
}

const hasHalted = ({ status, halt }: RunView) =>
  status === 'halted' && halt?.reason !== 'cancelled';

/** The runs that are live or need the user, and the latest one if it has halted. */
const runsOfInterest = (views: RunView[]) =>
  views.filter(
    (view, index) =>
      view.status === 'running' ||
      view.tasks.some(awaitsPerson) ||
      (hasHalted(view) && (index === 0 || view.tasks.some(needsUser))),
  );

/** Adds up the runs' tasks and costs. If no task needs the user, a halted run gives the state. */
function describeRuns(views: RunView[], first: RunView) {
  const tasks = views.flatMap((view) => view.tasks);
  // In a run that is halting, the reason says more than a count of its failed tasks.
  const waiting = views.flatMap((view) =>
    view.tasks.filter(view.halt ? awaitsPerson : needsUser),
  ).length;
  const stopping = views.find(({ halt, pausing }) => halt ?? pausing);
  const { icon, word } = waiting ? TASK_LOOKS.waiting : runLook(stopping ?? first);
  const costs = views.map(({ costUSD }) => costUSD);
  const costUSD = costs.reduce((sum, each) => (sum === null || each === null ? null : sum + each));
  const text = joined(
    `Planloom ${progressOf(tasks)}${views.length > 1 ? ` in ${views.length} runs` : ''}`,
    waiting ? needYou(waiting) : stopping && (views.length > 1 ? `one ${word}` : word),
    costOf({ costUSD }),
  );
  const warns =
    waiting > 0 || views.some((view) => hasHalted(view) && view.halt?.reason !== 'paused');
  return { icon, text, warns };
}

/** The status bar item and the view's badge. Both are hidden when there is nothing to report. */
export function showIndicators(runs: RunStore, treeView: vscode.TreeView<unknown>) {
  const item = vscode.window.createStatusBarItem('planloom.run', vscode.StatusBarAlignment.Left);
  item.name = 'Planloom Runs';
  const listener = runs.onDidChange(() => {
    const views = runsOfInterest(runs.current());
    const view = views.find(({ tasks }) => tasks.some(awaitsPerson)) ?? views[0];
    treeView.badge = view && badgeOf(views.flatMap(({ tasks }) => tasks));
    if (!view) return item.hide();
    const { icon, text, warns } = describeRuns(views, view);
    const task = view.tasks.find(awaitsPerson)?.id;
    const answer = { title: 'Answer', command: 'planloom.answerTask' };
    item.text = `$(${icon}) ${text}`;
    item.command = task
      ? clickable({ ...answer, arguments: [{ run: view.run, task }] })
      : 'planloom.runs.focus';
    item.accessibilityInformation = { label: text };
    item.tooltip = new vscode.MarkdownString(
      views.map((each) => runTooltip(each).value).join('\n\n---\n\n'),
    );
    item.backgroundColor = warns
      ? new vscode.ThemeColor('statusBarItem.warningBackground')
      : undefined;
    item.show();
  });
  return vscode.Disposable.from(item, listener);
}
