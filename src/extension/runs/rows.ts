import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';
import { count, listOf, tasksLabel } from '../../engine/api/basics';
import { attention, breakdown, type RunView, type TaskView } from '../../engine/api/runs';
import { baseConflictRows, conflictRows } from '../conflicts/rows';
import type { ConflictStore } from '../conflicts/store';
import {
  abilitiesOf,
  hasCard,
  RUN_ABILITIES,
  TASK_ABILITIES,
  tasksWithCards,
} from '../run-model/abilities';
import {
  costOf,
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

export const runTooltip = (view: RunView) =>
  tooltip(
    view.spec.title,
    runSummary(view),
    view.halt?.message,
    ...(view.status === 'halted' ? breakdown(view) : []).map(
      ({ label, tasks }) => tasks.length > 0 && `${label}: ${tasks.map(({ id }) => id).join(', ')}`,
    ),
    `Branch: ${view.branch}`,
    `Started: ${new Date(view.startedAt).toLocaleString()}`,
    ...view.notes,
  );

const taskTooltip = (task: TaskView, view: RunView) =>
  tooltip(
    taskTitle(task),
    !(task.state === 'pending' && task.waitingFor.length > 0) && taskSummary(task, view),
    task.error,
    task.repairing && `Repairing: ${task.repairing}`,
    task.waiting?.message ?? task.message,
    task.state === 'running' && task.activity,
    ...task.waitingFor.map(({ id, why }) => `Waits for ${id}: ${why}`),
    task.landsWith && `Lands together with Task ${task.landsWith}`,
    task.startedOnDrafts.length > 0 && `Started on a draft of ${tasksLabel(task.startedOnDrafts)}`,
    `Agent: ${task.agent}`,
    task.node && `Node: ${task.node}`,
    task.container && `Container: ${task.container}`,
    task.undeclaredFiles.length > 0 && `Not declared: ${listOf(task.undeclaredFiles)}`,
    task.missingFiles.length > 0 && `Declared but not created: ${listOf(task.missingFiles)}`,
  );

// Rows that give information: what the user must know of a run, and what happened to a task.

function remarkRow(node: RunNode, icon: string, text: string, command: string): Row {
  const label = plain(text.split('\n', 1).join());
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
  // Waiting tasks and proposed tasks have rows of their own.
  const above = new Set(tasksWithCards(view).map(({ id }): string | null => id));
  return attention(view)
    .filter(({ kind, taskId }) => !['waiting', 'proposed'].includes(kind) && !above.has(taskId))
    .map(({ text }, remark) => remarkRow({ run: view.run, remark }, 'warning', text, 'openReport'));
}

function remarkRows({ run }: RunView, task: TaskView): Row[] {
  const { id, concerns, deniedTools, findings, repairs, learnedNeeds } = task;
  const remarks: [icon: string, text: string, command: string][] = [];
  for (const repair of repairs) {
    remarks.push(['tools', `Repair: ${repair.message}`, 'showLog']);
  }
  if (learnedNeeds.length > 0) {
    remarks.push(['link', `Its agent found that it needs ${tasksLabel(learnedNeeds)}`, 'goToTask']);
  }
  for (const finding of findings) {
    remarks.push(['comment', `Finding: ${describeFinding(finding)}`, 'showTaskChanges']);
  }
  for (const concern of concerns) remarks.push(['warning', `Concern: ${concern}`, 'showLog']);
  for (const tool of deniedTools) remarks.push(['shield', `Denied: ${tool}`, 'showLog']);
  return remarks.map((each, remark) => remarkRow({ run, task: id, remark }, ...each));
}

const FINAL_REVIEW = {
  pending: { ...TASK_LOOKS.pending, word: 'waits for all tasks' },
  running: TASK_LOOKS.running,
  pass: { ...TASK_LOOKS.merged, word: 'passed' },
  changes: { ...TASK_LOOKS.waiting, word: 'has findings' },
  failed: { ...TASK_LOOKS.failed, word: 'gave no verdict' },
};

function finalReviewRows({ run, finalReview }: RunView): Row[] {
  if (!finalReview) return [];
  const { state, findings, rounds, error } = finalReview;
  const look = FINAL_REVIEW[state];
  const description = joined(
    look.word,
    rounds > 0 && `${count(rounds, 'round')} of fixes`,
    costOf(finalReview),
  );
  const [node, label] = [{ run, group: 'final review' }, 'Final review'];
  const children = findings.map((finding, remark) => {
    const owner = finding.task === null ? '' : ` for Task ${finding.task}`;
    const text = `Finding${owner}: ${describeFinding(finding)}`;
    return remarkRow({ ...node, remark }, 'comment', text, 'showRunChanges');
  });
  const item = {
    label,
    description,
    accessibilityInformation: { label: `${label}, ${description}` },
    iconPath: iconOf(look),
    tooltip: tooltip(label, description, error),
  };
  return [{ node, item, children }];
}

/** One row that adds the proposed tasks, with each of them beneath it. */
function proposalRows({ run, proposedTasks }: RunView): Row[] {
  if (proposedTasks.length === 0) return [];
  const label = `Add ${count(proposedTasks.length, 'proposed task')}…`;
  const row = actionRow({ run }, 'addProposedTasks', 'add', label, {
    tooltip: 'Adds them to the plan, and asks for your approval before any of them runs.',
  });
  const children = proposedTasks.map(({ name, text, from }, remark) => {
    const description = from === null ? 'from the final review' : `from Task ${from}`;
    const item = {
      label: plain(name),
      description,
      accessibilityInformation: { label: `${plain(name)}, proposed ${description}` },
      iconPath: new vscode.ThemeIcon('lightbulb'),
      tooltip: tooltip(name, text),
    };
    return { node: { ...row.node, remark }, item, children: [] };
  });
  return [{ ...row, children }];
}

/** The ways forward for a task that has failed `verify`, besides giving it back to its agent. */
function verifyRows({ run, tasks }: RunView, task: TaskView): Row[] {
  if (!TASK_ABILITIES.landWith(task)) return [];
  const way = (action: string, icon: string, label: string, tooltip: string) =>
    actionRow({ run, task: task.id }, action, icon, label, { tooltip });
  const fix = 'Fix the cause in its worktree first. Planloom then runs verify again.';
  const together = 'For a task that cannot pass alone, such as a test that is written to fail.';
  return [
    way('acceptTask', 'check', 'Check and land its worktree', fix),
    ...(task === tasks.at(-1)
      ? []
      : [way('landWith', 'link', 'Land with a later task…', together)]),
  ];
}

function clickOn(task: TaskView, view: RunView) {
  if (hasCard(task, view)) return 'planloom.answerTask';
  return task.state === 'conflict' ? 'planloom.reviewConflict' : 'planloom.goToTask';
}

function taskRow(view: RunView, task: TaskView, conflicts: ConflictStore): Row {
  const { id, name, state, activity, waiting, message } = task;
  const node = { run: view.run, task: id };
  const said = task.repairing ?? (state === 'running' ? activity : (waiting?.message ?? message));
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
      command: { command: clickOn(task, view), title: 'Open', arguments: [node] },
    },
    children: conflict
      ? conflictRows(conflict)
      : [...verifyRows(view, task), ...remarkRows(view, task)],
  };
}

export function runRow(view: RunView, conflicts: ConflictStore, lastStep: Row[] = []): Row {
  const { run } = view;
  const taskRows = (tasks: TaskView[]) => tasks.map((task) => taskRow(view, task, conflicts));
  const inPlace = (tasks: TaskView[]) => taskRows(tasks.filter((task) => !hasCard(task, view)));
  const groupRows = [...groupsOf(view)].map(([group, tasks]) => {
    // A live run's groups show no count, because redrawing a group as each task lands would break
    // any open context menu on its other tasks.
    const description = view.status === 'running' ? '' : progressOf(tasks);
    const label = plain(group);
    const accessibilityInformation = { label: description ? `${label}, ${description}` : label };
    return {
      node: { run, group },
      item: { label, description, tooltip: '', accessibilityInformation },
      children: inPlace(tasks),
    };
  });
  const label = plain(view.spec.title);
  const description = runSummary(view);
  return {
    node: { run },
    item: {
      label,
      description,
      accessibilityInformation: { label: `${label}, ${description}` },
      iconPath: iconOf(runLook(view)),
      tooltip: runTooltip(view),
      contextValue: abilitiesOf('run', RUN_ABILITIES, view, view),
    },
    children: [
      ...baseConflictRows(view, conflicts),
      ...taskRows(tasksWithCards(view)),
      ...attentionRows(view),
      ...proposalRows(view),
      ...lastStep,
      ...(groupRows.length
        ? groupRows.filter(({ children }) => children.length)
        : inPlace(view.tasks)),
      ...finalReviewRows(view),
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
  if (base?.merged) {
    const isSpare = base.hasBranch && RUN_ABILITIES.finished(view);
    return [
      row('showRunChanges', 'check', `Merged${into}`),
      ...(isSpare ? [row('deleteBranch', 'trash', `Delete ${branch}`)] : []),
    ];
  }
  const request = pullRequests.length ? 'View the pull request' : 'Open a pull request';
  return [
    row('mergeRun', 'git-merge', `Merge${into}`, base && howFarMoved(base)),
    row('switchToBranch', 'git-branch', `Switch to ${branch}`),
    ...(RUN_ABILITIES.finished(view) ? [row('openPullRequest', 'git-pull-request', request)] : []),
  ];
}
