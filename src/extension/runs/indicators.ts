import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import type { RunView } from '../../engine/api/runs';
import { changeDetector } from '../changes';
import { clickable } from '../clickable';
import { hasCards, tasksForUser, tasksWithCards } from '../run-model/abilities';
import { costOf, joined, needYou, progressOf, runLook, TASK_LOOKS } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { runTooltip } from './rows';

function badgeOf(views: RunView[]): vscode.ViewBadge {
  const needing = views.flatMap(tasksForUser).length;
  if (needing) return { value: needing, tooltip: needYou(needing) };
  const value = views
    .flatMap(({ tasks }) => tasks)
    .filter(({ state }) => state === 'running').length;
  return { value, tooltip: `${count(value, 'task')} ${value === 1 ? 'is' : 'are'} running` };
}

const hasHalted = ({ status, halt }: RunView) =>
  status === 'halted' && halt?.reason !== 'cancelled';

/** The runs that are live or need the user, and the latest one if it has halted. */
const runsOfInterest = (views: RunView[]) =>
  views.filter(
    (view, index) =>
      view.status === 'running' ||
      hasCards(view) ||
      (hasHalted(view) && (index === 0 || tasksForUser(view).length > 0)),
  );

/** Adds up the runs' tasks and costs. If no task needs the user, a halted run gives the state. */
function describeRuns(views: RunView[], first: RunView) {
  const tasks = views.flatMap((view) => view.tasks);
  // In a run that is halting, the reason says more than a count of its failed tasks.
  const waiting = views.flatMap((view) =>
    view.halt ? tasksWithCards(view) : tasksForUser(view),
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

/** What the status bar shows, as plain data. Null if there is nothing to report. */
function statusOf(views: RunView[]) {
  const view = views.find(hasCards) ?? views[0];
  if (!view) return null;
  const task = tasksWithCards(view)[0]?.id;
  return {
    ...describeRuns(views, view),
    toAnswer: task && { run: view.run, task },
    tooltip: views.map((each) => runTooltip(each).value).join('\n\n---\n\n'),
  };
}

function showStatus(item: vscode.StatusBarItem, status: ReturnType<typeof statusOf>) {
  if (!status) return item.hide();
  const { icon, text, warns, toAnswer, tooltip } = status;
  item.text = `$(${icon}) ${text}`;
  item.command = toAnswer
    ? clickable({ title: 'Answer', command: 'planloom.answerTask', arguments: [toAnswer] })
    : 'planloom.runs.focus';
  item.accessibilityInformation = { label: text };
  item.tooltip = new vscode.MarkdownString(tooltip);
  item.backgroundColor = warns
    ? new vscode.ThemeColor('statusBarItem.warningBackground')
    : undefined;
  item.show();
}

/** The status bar item and the view's badge. Both are hidden when there is nothing to report. */
export function showIndicators(runs: RunStore, treeView: vscode.TreeView<unknown>) {
  const item = vscode.window.createStatusBarItem('planloom.run', vscode.StatusBarAlignment.Left);
  item.name = 'Planloom Runs';
  const isNew = changeDetector();
  const listener = runs.onDidChange(() => {
    const views = runsOfInterest(runs.current());
    // VS Code itself ignores a badge that has not changed.
    treeView.badge = views.length > 0 ? badgeOf(views) : undefined;
    const status = statusOf(views);
    if (isNew(status)) showStatus(item, status);
  });
  return vscode.Disposable.from(item, listener);
}
