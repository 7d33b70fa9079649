// From a row, a command knows its run or task. From the palette, it asks where there is a choice.
import * as vscode from 'vscode';
import { Refusal } from '../../engine/base/refusal';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import type { Command, Services } from '../services';
import { plain } from '../text';
import { trusted } from '../trust';
import { RUN_ABILITIES, TASK_ABILITIES } from './abilities';
import { taskTitle } from './appearance';
import type { RunNode } from './nodes';
import { runSummary, taskSummary } from './summary';

export interface TaskInRun {
  view: RunView;
  task: TaskView;
}

const NO_RUN: Record<keyof typeof RUN_ABILITIES, string> = {
  cancel: 'No run is under way.',
  resume: 'No run has halted.',
  report: 'No run has a report yet.',
  changes: 'No run has landed anything yet.',
  pullRequest: 'No run has finished yet.',
  cleanUp: 'There is no run to clean up.',
};

const NO_TASK: Record<keyof typeof TASK_ABILITIES, string> = {
  goTo: 'There is no run yet.',
  log: 'No task has a log yet.',
  worktree: 'No task has a worktree now.',
  changes: 'No task has changes yet.',
  retry: 'No task has failed.',
  review: 'No task is in conflict.',
};

/** Asks only where there is a choice. `none` is the refusal when there is nothing to choose. */
export async function pick<T>(items: (vscode.QuickPickItem & { value: T })[], none: string) {
  if (!items.length) throw new Refusal(none);
  const options = { matchOnDescription: true, matchOnDetail: true, placeHolder: 'Which one?' };
  return (items.length > 1 ? await vscode.window.showQuickPick(items, options) : items[0])?.value;
}

async function viewsOf({ runs, poller }: Services, node: RunNode | undefined) {
  if (!runs.all().length) await poller.refresh();
  return runs.all().filter(({ run }) => !node?.run || run === node.run);
}

export const onRun = (
  ability: keyof typeof RUN_ABILITIES,
  act: (services: Services, view: RunView) => unknown,
): Command =>
  trusted(async (services, node?: RunNode) => {
    const items = (await viewsOf(services, node)).filter(RUN_ABILITIES[ability]).map((view) => ({
      label: plain(view.spec.title),
      description: runSummary(view),
      detail: plain(view.branch),
      value: view,
    }));
    const view = await pick(items, NO_RUN[ability]);
    return view && act(services, view);
  });

export const onTask = (
  ability: keyof typeof TASK_ABILITIES,
  act: (services: Services, target: TaskInRun) => unknown,
): Command =>
  trusted(async (services, node?: RunNode) => {
    const items = (await viewsOf(services, node)).flatMap((view) =>
      view.tasks
        .filter((task) => (!node?.task || task.id === node.task) && TASK_ABILITIES[ability](task))
        .map((task) => ({
          label: plain(taskTitle(task)),
          description: plain(taskSummary(task, view)),
          detail: plain(view.branch),
          value: { view, task },
        })),
    );
    const target = await pick(items, NO_TASK[ability]);
    return target && act(services, target);
  });
