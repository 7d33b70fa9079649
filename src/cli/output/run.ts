import { formatCost, listOf, rowsOf } from '../../engine/base/words';
import { attention } from '../../engine/run/view/attention';
import { baseStatus } from '../../engine/run/view/base-status';
import { breakdown, canMerge, nextSteps } from '../../engine/run/view/next-steps';
import type { RunView, SavedWork, TaskView } from '../../engine/run/view/run-view';
import { historyLines } from './history';
import { indent, section, shortPath, table } from './layout';
import { elapsed, statusWord, taskRow } from './tasks';
import { print, printJson, styled, type Line } from './terminal';

export async function printRun(view: RunView, { json }: { json?: boolean }): Promise<void> {
  if (json) printJson(runJson(view));
  else print(await runLines(view));
}

/** A run as JSON: its view, with the approved spec cut down to the fields that name the plan. */
export function runJson({ spec, ...view }: RunView) {
  const { title, planFile, mode, concurrency, baseSha } = spec;
  return { ...view, title, plan: planFile, mode, concurrency, baseSha };
}

async function runLines(view: RunView): Promise<Line[]> {
  const { run, status, halt, startedAt, endedAt, report } = view;
  const time = endedAt || status === 'running' ? elapsed(startedAt, endedAt) : '';
  const groups = status === 'halted' ? breakdown(view) : [{ label: 'Tasks', tasks: view.tasks }];
  const facts = Object.entries({
    Plan: shortPath(view.spec.planFile),
    Branch: view.branch,
    Time: time,
    Cost: formatCost(view.costUSD),
    Report: report ? shortPath(report) : '',
  }).filter(([, value]) => value !== '');
  return [
    [styled('bold', `Run ${run}: `), statusWord(status), halt ? `. ${halt.message}` : ''],
    ...indent(table(facts.map(([label, value]) => [styled('dim', label), value]))),
    ...section(
      'Needs your attention',
      rowsOf(attention(view), ({ text }) => text),
    ),
    ...groups.flatMap(({ label, tasks }) => section(label, taskLines(tasks))),
    ...(await historyLines(view)),
    ...savedWorkLines(view.savedWork),
    ...pullRequestLines({ ...view, notes: [] }),
    ...(await nextLines(view)),
  ];
}

export async function nextLines(view: RunView): Promise<Line[]> {
  const steps = nextSteps(view, canMerge(view) ? await baseStatus(view) : undefined);
  return section(
    'Next',
    steps.flatMap(({ text, command }) =>
      commandLines(text.replace(view.folder, shortPath(view.folder)), command),
    ),
  );
}

function taskLines(tasks: TaskView[]): Line[] {
  const rows = table(tasks.map(taskRow));
  return tasks.flatMap((task, index) => [rows[index] ?? '', ...indent(indent(taskDetails(task)))]);
}

function taskDetails(task: TaskView): Line[] {
  const places = { report: task.conflictReport, worktree: task.worktree, log: task.log };
  const details = Object.entries(task.state === 'merged' ? {} : places).flatMap(([label, path]) =>
    path ? [`${label}: ${shortPath(path)}`] : [],
  );
  if (task.container) {
    details.push(`container: ${task.container}${task.node ? ` on ${task.node}` : ''}`);
  }
  if (task.missingFiles.length > 0) details.push(`not created: ${listOf(task.missingFiles)}`);
  if (task.undeclaredFiles.length > 0) {
    details.push(`written but not declared: ${listOf(task.undeclaredFiles)}`);
  }
  const clash = task.conflictingPaths.length > 0 && `Unmerged: ${listOf(task.conflictingPaths)}`;
  const cause = task.error ?? (clash || (!task.waiting && task.message));
  return [...(cause ? [cause] : []), ...details.map((text) => [styled('dim', text)])];
}

const commandLines = (text: string, command?: string): Line[] =>
  command ? [text, ['  ', styled('cyan', command)]] : [text];

export const savedWorkLines = (saved: SavedWork[]) =>
  section(
    'Saved work',
    rowsOf(saved, ({ taskId, ref, reason, restore }) =>
      commandLines(`${taskId === null ? '' : `Task ${taskId}: `}${reason} (${ref})`, restore),
    ).flat(),
  );

export const pullRequestLines = ({ pullRequests, notes }: RunView) => [
  ...section('Pull requests', table(pullRequests.map((pr) => [pr.url, `${pr.head} → ${pr.base}`]))),
  ...section('Notes', notes),
];
