import * as vscode from 'vscode';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { baseConflictRows, conflictRows } from '../conflicts/rows';
import type { ConflictStore } from '../conflicts/store';
import { abilitiesOf, awaitsPerson, RUN_ABILITIES, TASK_ABILITIES } from '../run-model/abilities';
import { iconOf, progressOf, runLook, TASK_LOOKS, taskTitle } from '../run-model/appearance';
import { groupsOf, type Row } from '../run-model/nodes';
import { joined, runSummary, taskSummary } from '../run-model/summary';
import { plain } from '../text';
import { attentionRows, remarkRows } from './remarks';
import { runTooltip, taskTooltip } from './tooltips';

function clickOn(task: TaskView) {
  if (awaitsPerson(task)) return 'planloom.answerTask';
  return task.state === 'conflict' ? 'planloom.reviewConflict' : 'planloom.goToTask';
}

function taskRow(view: RunView, task: TaskView, conflicts: ConflictStore): Row {
  const { id, name, state, activity, waiting, message } = task;
  const node = { run: view.run, task: id };
  const said = state === 'running' ? activity : (waiting?.message ?? message);
  const description = plain(joined(taskSummary(task, view), said !== name && said));
  const conflict = state === 'conflict' && conflicts.get(view.run, id);
  return {
    node,
    item: {
      label: plain(name && name !== id ? `${id}. ${name}` : id),
      description,
      accessibilityInformation: { label: `${plain(taskTitle(task))}, ${description}` },
      iconPath: iconOf(TASK_LOOKS[state]),
      tooltip: taskTooltip(task, view),
      contextValue: abilitiesOf('task', TASK_ABILITIES, task, view),
      command: { command: clickOn(task), title: 'Open', arguments: [node] },
    },
    children: conflict ? conflictRows(conflict) : remarkRows(view, task),
  };
}

/**
 * While a run is under way, its row and its groups show no figure that moves: VS Code forgets the
 * rows beneath one that it redraws, and their open menus then lose their task.
 */
export function runRow(view: RunView, conflicts: ConflictStore, lastStep: Row[] = []): Row {
  const { run } = view;
  const moving = view.status === 'running';
  const taskRows = (tasks: TaskView[]) => tasks.map((task) => taskRow(view, task, conflicts));
  const inPlace = (tasks: TaskView[]) => taskRows(tasks.filter((task) => !awaitsPerson(task)));
  const groupRows = [...groupsOf(view)].map(([group, tasks]) => {
    const description = moving ? '' : progressOf(tasks);
    const label = plain(group);
    const accessibilityInformation = { label: description ? `${label}, ${description}` : label };
    return {
      node: { run, group },
      item: { label, description, tooltip: '', accessibilityInformation },
      children: inPlace(tasks),
    };
  });
  const label = plain(view.spec.title);
  const description = moving ? runLook(view).word : runSummary(view);
  return {
    node: { run },
    item: {
      label,
      description,
      accessibilityInformation: { label: `${label}, ${description}` },
      iconPath: iconOf(runLook(view)),
      tooltip: runTooltip(view, description),
      contextValue: abilitiesOf('run', RUN_ABILITIES, view, view),
    },
    children: [
      ...baseConflictRows(view, conflicts),
      ...taskRows(view.tasks.filter(awaitsPerson)),
      ...attentionRows(view),
      ...lastStep,
      ...(groupRows.length
        ? groupRows.filter(({ children }) => children.length)
        : inPlace(view.tasks)),
    ],
  };
}

export const unreadableRow = (run: string, cause: string): Row => ({
  node: { run },
  item: {
    label: 'Unreadable run',
    description: plain(cause),
    tooltip: cause,
    iconPath: new vscode.ThemeIcon('warning'),
  },
  children: [],
});
