import * as vscode from 'vscode';
import type { RunView, TaskView } from '../../engine/run/view';
import { plain } from '../text';
import { iconOf, progressOf, runLook, TASK_LOOKS, taskTitle } from './appearance';

const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;

export const runItem = (view: RunView, latest: boolean): vscode.TreeItem => ({
  label: plain(view.spec.title),
  description: `${runLook(view).word} · ${progressOf(view.tasks)}`,
  iconPath: iconOf(runLook(view)),
  collapsibleState: latest ? Expanded : Collapsed,
});

export const groupItem = (name: string, tasks: TaskView[]): vscode.TreeItem => ({
  label: plain(name),
  description: progressOf(tasks),
  collapsibleState: Expanded,
});

export const taskItem = (_view: RunView, task: TaskView): vscode.TreeItem => ({
  label: plain(taskTitle(task)),
  description: TASK_LOOKS[task.state].word,
  iconPath: iconOf(TASK_LOOKS[task.state]),
});
