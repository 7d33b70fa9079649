import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';
import { listOf } from '../../engine/api/basics';
import { attention, breakdown, type RunView, type TaskView } from '../../engine/api/runs';
import { baseConflictRows, conflictRows } from '../conflicts/rows';
import type { ConflictStore } from '../conflicts/store';
import { abilitiesOf, awaitsPerson, RUN_ABILITIES, TASK_ABILITIES } from '../run-model/abilities';
import {
  describeFinding,
  iconOf,
  joined,
  progressOf,
  runLook,
  runSummary,
  TASK_LOOKS,
  taskSummary,
  taskTitle,
} from '../run-model/appearance';
import { howFarMoved, type Base } from '../run-model/bases';
import { actionRow, groupsOf, type Row, type RunNode } from '../run-model/nodes';
import { plain } from '../text';

const LINE_LIMIT = 600;

function tooltip(title: string, ...lines: (string | false | null | undefined)[]) {
  const markdown = new vscode.MarkdownString('**').appendText(title.trim()).appendMarkdown('**');
  for (const line of lines) {
    if (line) markdown.appendText(`\n${stripVTControlCharacters(line).slice(0, LINE_LIMIT)}`);
  }
  return markdown;
}

export const runTooltip = (view: RunView, summary = runSummary(view)) =>
  tooltip(
    view.spec.title,
    summary,
    view.halt?.message,
    ...(view.status === 'halted' ? breakdown(view) : []).map(
      ({ label, tasks }) => tasks.length > 0 && `${label}: ${tasks.map(({ id }) => id).join(', ')}`,
    ),
    `Branch: ${view.branch}`,
    `Started: ${new Date(view.startedAt).toLocaleString()}`,
    ...view.notes,
  );

export const taskTooltip = (task: TaskView, view: RunView) =>
  tooltip(
    taskTitle(task),
    !(task.state === 'pending' && task.waitingFor.length > 0) && taskSummary(task, view),
    task.error,
    task.waiting?.message ?? task.message,
    task.state === 'running' && task.activity,
    ...task.waitingFor.map(({ id, why }) => `Waits for ${id}: ${why}`),
    `Agent: ${task.agent}`,
    task.node && `Node: ${task.node}`,
    task.container && `Container: ${task.container}`,
    task.undeclaredFiles.length > 0 && `Not declared: ${listOf(task.undeclaredFiles)}`,
    task.missingFiles.length > 0 && `Declared but not created: ${listOf(task.missingFiles)}`,
  );

// Rows that only tell something: what a run leads with, and what was said of a task.

function remarkRow(node: RunNode, icon: string, text: string, command: string): Row {
  const label = plain(text);
  return {
    node,
    item: {
      label,
      tooltip: new vscode.MarkdownString().appendText(text),
      accessibilityInformation: { label },
      iconPath: iconOf({ icon, color: 'planloom.needsYou' }),
      command: { command: `planloom.${command}`, title: 'Open', arguments: [node] },
    },
    children: [],
  };
}

function attentionRows(view: RunView): Row[] {
  if (view.status === 'running') return [];
  // A waiting task's own rows stand above these.
  const above = new Set(view.tasks.filter(awaitsPerson).map(({ id }): string | null => id));
  return attention(view)
    .filter(({ kind, taskId }) => kind !== 'waiting' && !above.has(taskId))
    .map(({ text }, remark) => remarkRow({ run: view.run, remark }, 'warning', text, 'openReport'));
}

function remarkRows({ run }: RunView, task: TaskView): Row[] {
  const { id, concerns, deniedTools, findings } = task;
  const remarks: [icon: string, text: string, command: string][] = [];
  for (const finding of findings) {
    remarks.push(['comment', `Finding: ${describeFinding(finding)}`, 'showTaskChanges']);
  }
  for (const concern of concerns) remarks.push(['warning', `Concern: ${concern}`, 'showLog']);
  for (const tool of deniedTools) remarks.push(['shield', `Denied: ${tool}`, 'showLog']);
  return remarks.map((each, remark) => remarkRow({ run, task: id, remark }, ...each));
}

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

/** What a finished run offers: to merge its branch, switch to it, or open a pull request. */
export function lastStepRows(view: RunView, base: Base | undefined): Row[] {
  const { run, branch, pullRequests } = view;
  const row = (action: string, icon: string, text: string, more?: string | false) =>
    actionRow({ run }, action, icon, text, { description: more || '' });
  const into = base?.base ? ` into ${base.base}` : '';
  if (base?.merged) return [row('showRunChanges', 'check', `Merged${into}`)];
  const request = pullRequests.length ? 'View the pull request' : 'Open a pull request';
  return [
    row('mergeRun', 'git-merge', `Merge${into}`, base && howFarMoved(base)),
    row('switchToBranch', 'git-branch', `Switch to ${branch}`),
    ...(RUN_ABILITIES.finished(view) ? [row('openPullRequest', 'git-pull-request', request)] : []),
  ];
}
