import * as vscode from 'vscode';
import type { RunView } from '../../engine/api/runs';
import { awaitsPerson, isStuck } from '../run-model/abilities';
import { costOf, joined, progressOf, runLook, TASK_LOOKS } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { runTooltip } from './rows';

const tasks = (count: number, one: string, many: string) => ({
  value: count,
  tooltip: count === 1 ? `1 task ${one}` : `${count} tasks ${many}`,
});

const needYou = (count: number) => tasks(count, 'needs you', 'need you');

function badgeOf(views: RunView[]): vscode.ViewBadge {
  const all = views.flatMap((view) => view.tasks);
  const stuck = all.filter((task) => isStuck(task) || awaitsPerson(task)).length;
  if (stuck) return needYou(stuck);
  return tasks(all.filter(({ state }) => state === 'running').length, 'is running', 'are running');
}

/** The runs that wait for an answer, then those under way, then the latest if it has halted. */
function runsOfInterest(views: RunView[]) {
  const stopped = ({ status, halt }: RunView) =>
    status === 'halted' && halt?.reason !== 'cancelled';
  return [
    ...new Set([
      ...views.filter(({ tasks }) => tasks.some(awaitsPerson)),
      ...views.filter(({ status }) => status === 'running'),
      ...views.slice(0, 1).filter(stopped),
    ]),
  ];
}

/** The status bar item and the view's badge. Both are hidden when there is nothing to tell. */
export function showIndicators(runs: RunStore, treeView: vscode.TreeView<unknown>) {
  const item = vscode.window.createStatusBarItem('planloom.run', vscode.StatusBarAlignment.Left);
  item.name = 'Planloom Run';
  let aimedAt = '';

  const listener = runs.onDidChange(() => {
    const views = runsOfInterest(runs.current());
    const [view] = views;
    treeView.badge = view && badgeOf(views);
    if (!view) return item.hide();
    const waiting = view.tasks.filter(awaitsPerson).length;
    const { icon, word } = waiting
      ? { icon: TASK_LOOKS.waiting.icon, word: needYou(waiting).tooltip }
      : runLook(view);
    const text = joined(
      `Planloom ${progressOf(view.tasks)}`,
      (waiting > 0 || view.halt !== null || view.pausing) && word,
      costOf(view),
      views.length > 1 && `${views.length - 1} more`,
    );
    item.text = `$(${icon}) ${text}`;
    const node = { run: view.run, task: view.tasks.find(awaitsPerson)?.id };
    const command = node.task ? 'planloom.answerTask' : 'planloom.runs.focus';
    // Setting a command with arguments voids the last one, and with it a click on its way.
    const target = JSON.stringify(node);
    if (target !== aimedAt)
      item.command = { command, title: 'Show', arguments: node.task ? [node] : [] };
    aimedAt = target;
    item.accessibilityInformation = { label: text };
    item.tooltip = runTooltip(view);
    const warns = waiting > 0 || (view.status === 'halted' && view.halt?.reason !== 'paused');
    item.backgroundColor = warns
      ? new vscode.ThemeColor('statusBarItem.warningBackground')
      : undefined;
    item.show();
  });
  return vscode.Disposable.from(item, listener);
}
