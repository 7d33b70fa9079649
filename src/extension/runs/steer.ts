import * as vscode from 'vscode';
import { count, createQueue } from '../../engine/api/basics';
import {
  approveAmendment,
  proposeAmendment,
  proposeResume,
  steer,
  type Proposal,
  type RunView,
  type TaskView,
} from '../../engine/api/runs';
import { approve } from '../approval/gate';
import { saveInputs } from '../approval/inputs';
import { awaitsPerson } from '../run-model/abilities';
import { taskTitle } from '../run-model/appearance';
import type { TaskInRun } from '../run-model/targets';
import type { RunCommand, Services } from '../services';
import { plain } from '../text';
import { confirm } from './run-commands';

/** Two commands in quick succession must not both try to resume a run. */
const queue = createQueue();

/**
 * Gives commands to a run, whoever drives it. One that has ended is resumed in this window, after
 * the gate if its plan or config has changed. False if the user declined there.
 */
export async function steerRun({ runs }: Services, { run, spec }: RunView, commands: RunCommand[]) {
  if (!runs.isDriven(run)) await saveInputs(spec.planFile);
  let approved: Proposal | undefined;
  for (;;) {
    // The gate may stay open for long, so it is shown outside the queue, and the commands sent again.
    const unapproved = await queue(async () => {
      let changed: Proposal | undefined;
      const isApproved = (proposal: Proposal) => {
        if (proposal.hash !== approved?.hash) changed = proposal;
        return !changed;
      };
      try {
        const handle = await steer(spec.checkout, run, commands, { approve: isApproved });
        if (handle) runs.adopt(handle);
      } catch (error) {
        if (!changed) throw error;
      }
      return changed;
    });
    if (!unapproved) return true;
    const again = async () =>
      (await proposeResume(spec.checkout, run, { forCommands: true })).changed;
    approved = await approve(unapproved, again);
    if (!approved) return false;
  }
}

/** Shows how the plan or the config has changed, and on approval applies that to the run. */
export async function amend({ runs }: Services, { run, spec }: RunView) {
  await saveInputs(spec.planFile);
  const amendment = await proposeAmendment(spec.checkout, run);
  if (!amendment.changes.length) {
    const message = ['None of your edits changes this run.', ...amendment.ignored].join(' ');
    return void vscode.window.showInformationMessage(plain(message));
  }
  const apply = await approveAmendment(amendment, approve);
  const handle = await apply?.();
  if (handle) runs.adopt(handle);
}

export const send =
  (kind: 'accept' | 'retry' | 'stop' | 'skip') =>
  (services: Services, { view, task }: TaskInRun) =>
    services.steer(view, [{ kind, task: task.id }]);

const say =
  (text: string) =>
  (services: Services, { view, task }: TaskInRun) =>
    services.steer(view, [{ kind: 'tell', task: task.id, text }]);

export const goOn = say('Continue the task from where you stopped.');

export const resolveByAgent = say('Resolve the conflict, and keep what both tasks meant to do.');

export const pause = (services: Services, view: RunView) =>
  services.steer(view, [{ kind: 'pause' }]);

const EFFECTS: Partial<Record<TaskView['state'], string>> = {
  running: 'Its agent is interrupted with your message, and keeps its work so far.',
  merged: 'Its agent adds a follow-up commit.',
  conflict: 'Its agent resolves the conflict.',
};

/** What was typed and then refused or declined, to be offered again. */
const unsent = new Map<string, string>();

export async function tell(services: Services, target: TaskInRun) {
  const { view, task } = target;
  if (awaitsPerson(task)) return services.waiting.reveal(target);
  const key = `${view.run}/${task.id}`;
  const text = await vscode.window.showInputBox({
    title: plain(`Tell ${taskTitle(task)}`),
    prompt: EFFECTS[task.state] ?? 'Its agent continues from where it stopped.',
    value: unsent.get(key),
    ignoreFocusOut: true,
  });
  if (!text?.trim()) return;
  unsent.set(key, text);
  if (await say(text)(services, target)) unsent.delete(key);
}

/** Asks first if comments on the task are unsent, or if nobody has said that its work is done. */
export async function accept(services: Services, target: TaskInRun) {
  const { view, task } = target;
  const question = `Accept ${taskTitle(task)}?`;
  const comments = services.drafts
    .all()
    .filter(({ run, to }) => run === view.run && to === task.id);
  const finished = task.manual || task.waiting?.reason === 'review' || task.state === 'conflict';
  const effect = `Planloom checks its worktree and lands it as it is${finished ? '' : ', even if the work is unfinished'}.`;
  if (comments.length > 0) {
    const detail = `You have ${count(comments.length, 'unsent comment')} for its agent. If you accept it now, ${effect}`;
    const choice = await confirm(question, detail, 'Send Comments', 'Accept Anyway');
    if (choice === 'Send Comments') await vscode.commands.executeCommand('planloom.sendComments');
    if (choice !== 'Accept Anyway') return;
  } else if (!finished && !(await confirm(question, effect, 'Accept'))) return;
  await send('accept')(services, target);
}

export async function skip(services: Services, target: TaskInRun) {
  const { task } = target;
  const [question, detail] = task.followUp
    ? [
        `Skip the follow-up to ${taskTitle(task)}?`,
        'What the task has already landed stays on the branch, and it still counts as done.',
      ]
    : [
        `Skip ${taskTitle(task)}?`,
        'It stays unticked in the plan. The tasks that depend on it run without it, and are told so.',
      ];
  if (await confirm(question, detail, 'Skip')) await send('skip')(services, target);
}
