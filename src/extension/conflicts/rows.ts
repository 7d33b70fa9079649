import { posix } from 'node:path';
import * as vscode from 'vscode';
import { BASE_CONFLICT, type ConflictView, type RunView } from '../../engine/api/runs';
import { baseReportUri } from '../documents/documents';
import { iconOf, joined, TASK_LOOKS } from '../run-model/appearance';
import { actionRow, type Row } from '../run-model/nodes';
import { plain, PREVIEW } from '../text';
import { describeClash, isMergeable, landedName } from './diffs';
import type { ConflictStore, FileInConflict } from './store';

function fileRow(target: FileInConflict): Row {
  const { conflict, file } = target;
  const node = { run: conflict.run, task: conflict.task.id, file: file.path };
  const state = file.resolved ? 'resolved' : describeClash(target);
  const folder = posix.dirname(file.path);
  return {
    node,
    item: {
      label: plain(posix.basename(file.path)),
      description: plain(joined(state, folder !== '.' && folder)),
      iconPath: file.resolved
        ? new vscode.ThemeIcon('check')
        : iconOf({ ...TASK_LOOKS.conflict, icon: 'diff' }),
      tooltip: plain(`${file.path}, ${state}`),
      contextValue: isMergeable(file) ? 'file.resolve file.merge' : 'file.resolve',
      command: { command: 'planloom.compareFile', title: 'Compare', arguments: [node] },
    },
    children: [],
  };
}

/** Returns the child rows of a conflicting task: its files, its report, and the other actions. */
export function conflictRows(conflict: ConflictView): Row[] {
  const node = { run: conflict.run, task: conflict.task.id };
  const rivals = landedName(conflict);
  const way = (action: string, icon: string, label: string, tooltip: string) =>
    actionRow(node, action, icon, label, { tooltip });
  const again = 'then run this task again on the new tip. Its work so far is saved.';
  const orderings = [
    way(
      'addDependsOn',
      'arrow-right',
      'Add depends_on and run again',
      `Make it depend on ${rivals} in the plan, ${again}`,
    ),
    way(
      'markSequential',
      'list-ordered',
      'Mark sequential and run again',
      `Order it after ${rivals} in the config, ${again}`,
    ),
  ];
  return [
    ...conflict.files.map((file) => fileRow({ conflict, file })),
    way(
      'openConflictReport',
      'book',
      'What each task meant to do',
      'Open the report on this conflict.',
    ),
    way(
      'resolveByAgent',
      'hubot',
      'Have the agent resolve it',
      "The task's agent gets a turn, and is told what both tasks meant to do.",
    ),
    ...(conflict.against.length ? orderings : []),
    way(
      'retryTask',
      'debug-restart',
      'Run again on the new tip',
      `Leave the plan as it is, ${again}`,
    ),
    way('openWorktree', 'empty-window', 'Open the worktree', 'Resolve it in a window of its own.'),
  ];
}

/** Returns the rows for a run whose merge has stopped at a conflict: the files and the report. */
export function baseConflictRows({ run, spec }: RunView, conflicts: ConflictStore): Row[] {
  const conflict = conflicts.get(run, BASE_CONFLICT);
  if (!conflict) return [];
  const node = { run, task: BASE_CONFLICT };
  const open = [baseReportUri(conflict), PREVIEW];
  const report = {
    label: 'What changed on each side',
    iconPath: new vscode.ThemeIcon('book'),
    command: { command: 'vscode.openWith', title: 'Open', arguments: open },
  };
  const label = plain(`Conflict with ${spec.baseBranch}`);
  const item = {
    label,
    accessibilityInformation: { label },
    tooltip: 'Nothing is merged yet. The merge continues when the last file is resolved.',
    iconPath: iconOf(TASK_LOOKS.conflict),
  };
  const files = conflict.files.map((file) => fileRow({ conflict, file }));
  const children = [...files, { node: { ...node, action: 'report' }, item: report, children: [] }];
  return [{ node, item, children }];
}
