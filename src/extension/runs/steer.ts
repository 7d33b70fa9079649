import * as vscode from 'vscode';
import { count, createQueue, listOf } from '../../engine/api/basics';
import {
  addProposedTasks,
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
import { confirm } from '../notice';
import { hasCard } from '../run-model/abilities';
import { taskTitle } from '../run-model/appearance';
import { pick, type TaskInRun } from '../run-model/targets';
import type { RunCommand, Services } from '../services';
import { plain } from '../text';

/** Two commands in quick succession must not both try to resume a run. */
const queue = createQueue();

/**
 * Sends commands to a run, whichever process drives it. A run that has ended is resumed in this
 * window, with a new approval if its plan or config has changed. Returns false if the user declines
 * that approval.
 */
export async function steerRun({ runs }: Services, { run, spec }: RunView, commands: RunCommand[]) {
  if (!runs.isDriven(run)) await saveInputs(spec.planFile);
  let approved: Proposal | undefined;
  for (;;) {
    // The approval page may stay open for a long time, so it is shown outside the queue. The
    // commands are sent again after approval.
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

/** Writes the proposed tasks into the plan. They run only if the user approves that amendment. */
export async function addProposed(services: Services, view: RunView) {
  await saveInputs(view.spec.planFile);
  await addProposedTasks(view.spec.checkout, view.run);
  await amend(services, view);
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

/** Messages that could not be sent, kept to prefill the input box the next time. */
const unsent = new Map<string, string>();

export async function tell(services: Services, target: TaskInRun) {
  const { view, task } = target;
  if (hasCard(task, view)) return services.waiting.reveal(target);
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

/**
 * Accepts a task. It asks first if there are unsent comments, if files have changed since the user
 * saw the diff, or if the work may be unfinished.
 */
export async function accept(services: Services, target: TaskInRun) {
  const { view, task } = target;
  const { drafts, diffs } = services;
  const comments = drafts.all().filter(({ run, to }) => run === view.run && to === task.id).length;
  const unseen = task.manual || task.state === 'conflict' ? [] : await diffs.unseen(view, task);
  const finished = task.manual || task.waiting?.reason === 'review' || task.state === 'conflict';
  if (comments > 0 || unseen.length > 0 || !finished) {
    if (unseen.length > 0) await diffs.open(view, task);
    const detail = [
      comments > 0 && `You have ${count(comments, 'unsent comment')} for its agent.`,
      unseen.length > 0 && `The diff now shows later changes to ${listOf(unseen)}.`,
      `Accepting it checks its worktree and lands it as it is${finished ? '' : ', even if the work is unfinished'}.`,
    ];
    const buttons = comments > 0 ? ['Send Comments', 'Accept Anyway'] : ['Accept'];
    const question = `Accept ${taskTitle(task)}?`;
    const choice = await confirm(question, detail.filter(Boolean).join(' '), ...buttons);
    if (choice === 'Send Comments') return vscode.commands.executeCommand('planloom.sendComments');
    if (!choice) return;
  }
  await send('accept')(services, target);
}

/** For a task that cannot pass `verify` alone, such as a test that is written to fail. */
export async function landWith(services: Services, { view, task }: TaskInRun) {
  const items = view.tasks
    .slice(view.tasks.indexOf(task) + 1)
    .filter(
      ({ state, manual, followUp }) =>
        !['merged', 'skipped'].includes(state) && !manual && !followUp,
    )
    .map((later) => ({
      label: plain(taskTitle(later)),
      description: later.waitingFor.some(({ id }) => id === task.id) ? 'depends on it' : '',
      value: later.id,
    }));
  const later = await pick(
    `Which task makes Task ${task.id} pass? They are verified and landed together.`,
    items,
    `No later task is left for Task ${task.id} to land with.`,
    true,
  );
  if (later) await services.steer(view, [{ kind: 'land-with', task: task.id, with: later }]);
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
