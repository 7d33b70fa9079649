// Finds the run or task that a command acts on. A tree row passes it as the argument. From the
// Command Palette, the user picks one if there are several.
import * as vscode from 'vscode';
import { Refusal } from '../../engine/api/basics';
import type { RunView, TaskView } from '../../engine/api/runs';
import type { Command, Services } from '../services';
import { plain } from '../text';
import { trusted } from '../trust';
import { abilityOf, RUN_ABILITIES, type TaskAbility } from './abilities';
import { runSummary, taskSummary, taskTitle } from './appearance';
import type { RunNode } from './nodes';

export interface TaskInRun {
  view: RunView;
  task: TaskView;
}

const NO_RUN: Record<keyof typeof RUN_ABILITIES, string> = {
  cancel: 'No run is in progress.',
  pause: 'No run is in progress.',
  resume: 'There is no halted run to resume.',
  amend: 'No run has tasks left to change.',
  proposed: 'No agent has proposed a task.',
  report: 'No run has a report yet.',
  changes: 'No run has landed anything yet.',
  finished: 'No run has finished yet.',
  merge: 'No finished or paused run has landed anything.',
  cleanUp: 'There is no run to clean up.',
};

const NO_TASK: Record<TaskAbility, string> = {
  goTo: 'There is no run yet.',
  log: 'No task has a log yet.',
  agentLog: 'No task has a separate log for its agent. Use Show Log.',
  worktree: 'No task has a worktree right now.',
  container: 'No task has a container right now.',
  changes: 'No task has changes yet.',
  review: 'No task has a conflict.',
  answer: 'No task is waiting for you.',
  goOn: 'No task has failed or been stopped.',
  stuck: 'No task has failed.',
  tell: 'No task can take a message right now.',
  accept: 'No task has work to accept.',
  retry: 'No task can be retried right now.',
  stop: 'No task is running.',
  skip: 'No task can be skipped right now.',
  landWith: 'No task has failed verify.',
  session: 'No task has a session to open. A running task must be stopped first.',
};

/**
 * Lets the user pick an item. A single item is returned without asking, unless `always` is set. If
 * there are no items, it throws a `Refusal` with the message `none`.
 */
export async function pick<T>(
  placeHolder: string,
  items: (vscode.QuickPickItem & { value: T })[],
  none: string,
  always = false,
) {
  if (!items.length) throw new Refusal(none);
  if (items.length === 1 && !always) return items[0]?.value;
  const options = { matchOnDescription: true, matchOnDetail: true, placeHolder };
  return (await vscode.window.showQuickPick(items, options))?.value;
}

/**
 * A context menu passes `undefined` instead of its row while VS Code redraws the row's parent. The
 * user is then always asked, because even a single candidate may not be the row that was clicked.
 */
const lostItsRow = (args: [RunNode?]) => args.length > 0 && !args[0];

async function viewsOf({ runs, poller }: Services, node: RunNode | undefined) {
  if (!runs.all().length) await poller.refresh();
  return runs.all().filter(({ run }) => !node?.run || run === node.run);
}

export const onRun = (
  ability: keyof typeof RUN_ABILITIES,
  act: (services: Services, view: RunView) => unknown,
): Command =>
  trusted(async (services, ...args: [RunNode?]) => {
    const [node] = args;
    const items = (await viewsOf(services, node)).filter(RUN_ABILITIES[ability]).map((view) => ({
      label: plain(view.spec.title),
      description: runSummary(view),
      detail: plain(view.branch),
      value: view,
    }));
    const view = await pick('Which run?', items, NO_RUN[ability], lostItsRow(args));
    return view && act(services, view);
  });

export const onTask = (
  ability: TaskAbility,
  act: (services: Services, target: TaskInRun) => unknown,
): Command =>
  trusted(async (services, ...args: [RunNode?]) => {
    const [node] = args;
    const items = (await viewsOf(services, node)).flatMap((view) =>
      view.tasks
        .filter((task) => (!node?.task || task.id === node.task) && abilityOf(task, view)(ability))
        .map((task) => ({
          label: plain(taskTitle(task)),
          description: plain(taskSummary(task, view)),
          detail: plain(view.branch),
          value: { view, task },
        })),
    );
    const target = await pick('Which task?', items, NO_TASK[ability], lostItsRow(args));
    return target && act(services, target);
  });
