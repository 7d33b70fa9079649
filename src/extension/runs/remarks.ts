// Rows that only tell something: what a run leads with, and what was said of a task.
import * as vscode from 'vscode';
import { attention } from '../../engine/run/view/attention';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { awaitsPerson } from '../run-model/abilities';
import { iconOf } from '../run-model/appearance';
import type { Row, RunNode } from '../run-model/nodes';
import { describeFinding } from '../run-model/summary';
import { plain } from '../text';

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

export function attentionRows(view: RunView): Row[] {
  if (view.status === 'running') return [];
  // A waiting task's own rows stand above these.
  const above = new Set(view.tasks.filter(awaitsPerson).map(({ id }): string | null => id));
  return attention(view)
    .filter(({ kind, taskId }) => kind !== 'waiting' && !above.has(taskId))
    .map(({ text }, remark) => remarkRow({ run: view.run, remark }, 'warning', text, 'openReport'));
}

export function remarkRows({ run }: RunView, task: TaskView): Row[] {
  const { id, concerns, deniedTools, findings } = task;
  const remarks: [icon: string, text: string, command: string][] = [];
  for (const finding of findings) {
    remarks.push(['comment', `Finding: ${describeFinding(finding)}`, 'showTaskChanges']);
  }
  for (const concern of concerns) remarks.push(['warning', `Concern: ${concern}`, 'showLog']);
  for (const tool of deniedTools) remarks.push(['shield', `Denied: ${tool}`, 'showLog']);
  return remarks.map((each, remark) => remarkRow({ run, task: id, remark }, ...each));
}
