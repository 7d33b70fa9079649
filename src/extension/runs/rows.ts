import * as vscode from 'vscode';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { baseConflictRows, conflictRows } from '../conflicts/rows';
import type { ConflictStore } from '../conflicts/store';
import { abilitiesOf, RUN_ABILITIES, TASK_ABILITIES } from '../run-model/abilities';
import { iconOf, progressOf, runLook, TASK_LOOKS, taskTitle } from '../run-model/appearance';
import { groupsOf, type Row } from '../run-model/nodes';
import { joined, runSummary, taskSummary } from '../run-model/summary';
import { plain } from '../text';
import { runTooltip, taskTooltip } from './tooltips';

function taskRow(view: RunView, task: TaskView, conflicts: ConflictStore): Row {
  const { id, name, state, activity } = task;
  const node = { run: view.run, task: id };
  const description = plain(joined(taskSummary(task, view), state === 'running' && activity));
  const conflict = state === 'conflict' && conflicts.get(view.run, id);
  const command = state === 'conflict' ? 'planloom.reviewConflict' : 'planloom.goToTask';
  return {
    node,
    item: {
      label: plain(name && name !== id ? `${id}. ${name}` : id),
      description,
      accessibilityInformation: { label: `${plain(taskTitle(task))}, ${description}` },
      iconPath: iconOf(TASK_LOOKS[state]),
      tooltip: taskTooltip(task, view),
      contextValue: abilitiesOf('task', TASK_ABILITIES, task),
      command: { command, title: 'Open', arguments: [node] },
    },
    children: conflict ? conflictRows(conflict) : [],
  };
}

export function runRow(view: RunView, conflicts: ConflictStore): Row {
  const { run } = view;
  const taskRows = (tasks: TaskView[]) => tasks.map((task) => taskRow(view, task, conflicts));
  const groupRows = [...groupsOf(view)].map(([group, tasks]) => ({
    node: { run, group },
    item: {
      label: plain(group),
      description: progressOf(tasks),
      tooltip: '',
      accessibilityInformation: { label: `${plain(group)}, ${progressOf(tasks)}` },
    },
    children: taskRows(tasks),
  }));
  const [label, description] = [plain(view.spec.title), runSummary(view)];
  return {
    node: { run },
    item: {
      label,
      description,
      accessibilityInformation: { label: `${label}, ${description}` },
      iconPath: iconOf(runLook(view)),
      tooltip: runTooltip(view),
      contextValue: abilitiesOf('run', RUN_ABILITIES, view),
    },
    children: [
      ...baseConflictRows(view, conflicts),
      ...(groupRows.length ? groupRows : taskRows(view.tasks)),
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
