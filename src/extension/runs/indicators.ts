import * as vscode from 'vscode';
import type { RunView } from '../../engine/run/view/run-view';
import { TASK_ABILITIES } from '../run-model/abilities';
import { progressOf, runLook } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { costOf, joined } from '../run-model/summary';
import { runTooltip } from './tooltips';

const tasks = (count: number, one: string, many: string) => ({
  value: count,
  tooltip: count === 1 ? `1 task ${one}` : `${count} tasks ${many}`,
});

function badgeOf(view: RunView): vscode.ViewBadge {
  const stuck = view.tasks.filter(TASK_ABILITIES.retry).length;
  if (stuck) return tasks(stuck, 'needs you', 'need you');
  const running = view.tasks.filter(({ state }) => state === 'running').length;
  return tasks(running, 'is running', 'are running');
}

/** A run under way, else the latest if it is waiting for the user. */
function runOfInterest(views: RunView[]) {
  const [latest] = views;
  const waiting = latest?.status === 'halted' && latest.halt?.reason !== 'cancelled';
  return views.find(({ status }) => status === 'running') ?? (waiting ? latest : undefined);
}

/** The status bar item and the view's badge. Both are hidden when there is nothing to tell. */
export function showIndicators(runs: RunStore, treeView: vscode.TreeView<unknown>) {
  const item = vscode.window.createStatusBarItem('planloom.run', vscode.StatusBarAlignment.Left);
  item.name = 'Planloom Run';
  item.command = 'planloom.runs.focus';

  const listener = runs.onDidChange(() => {
    const view = runOfInterest(runs.all());
    treeView.badge = view && badgeOf(view);
    if (!view) return item.hide();
    const { icon, word } = runLook(view);
    const text = joined(`Planloom ${progressOf(view.tasks)}`, view.halt && word, costOf(view));
    item.text = `$(${icon}) ${text}`;
    item.accessibilityInformation = { label: text };
    item.tooltip = runTooltip(view);
    item.backgroundColor =
      view.status === 'halted'
        ? new vscode.ThemeColor('statusBarItem.warningBackground')
        : undefined;
    item.show();
  });
  return vscode.Disposable.from(item, listener);
}
