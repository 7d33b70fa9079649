import * as vscode from 'vscode';
import { logFailure } from '../../engine/api/log';
import {
  approveResume,
  proposeResume,
  type ResumeChoices,
  type ResumeProposal,
  type RunView,
  type TaskView,
} from '../../engine/api/runs';
import { approve } from '../approval/gate';
import { saveInputs } from '../approval/inputs';
import { announceConflict } from '../conflicts/review';
import { confirm } from '../notice';
import { TASK_ABILITIES } from '../run-model/abilities';
import { taskSummary, taskTitle } from '../run-model/appearance';
import type { Services } from '../services';
import { plain } from '../text';

const tasksOf = ({ tasks }: RunView, ids: string[]) => tasks.filter(({ id }) => ids.includes(id));

const listed = (view: RunView, ids: string[]) =>
  tasksOf(view, ids)
    .map((task) => plain(taskTitle(task)))
    .join('\n');

/**
 * Finds a task that still has unresolved files. A conflict that cannot be read is skipped, and the
 * engine checks it when the run resumes.
 */
export async function findUnresolved(
  services: Services,
  { run, conflicts }: ResumeProposal,
  retry?: string[],
) {
  for (const task of tasksOf(run, conflicts).filter(({ id }) => !retry?.includes(id))) {
    const conflict = await services.conflicts
      .read(run, task.id)
      .catch(logFailure(`Reading the conflict of task ${task.id}`));
    if (conflict?.files.some(({ resolved }) => !resolved)) return task;
  }
}

/** Asks a modal question. Returns the chosen value, or undefined if the user dismisses it. */
async function choose(question: string, detail: string, choices: Record<string, ResumeChoices>) {
  const choice = await confirm(question, detail, ...Object.keys(choices));
  return choice ? choices[choice] : undefined;
}

/** Whether a task finished but failed a check, which the user may have fixed in its worktree. */
const failedCheck = (task: TaskView) =>
  (task.errorType === 'verify_failed' || task.errorType === 'check_failed') &&
  task.worktree !== null &&
  TASK_ABILITIES.accept(task);

async function askAboutFailedChecks({ run, failed }: ResumeProposal) {
  const ids = tasksOf(run, failed).flatMap((task) => (failedCheck(task) ? task.id : []));
  if (!ids.length) return {};
  return choose(
    `${ids.length === 1 ? 'One task' : `${ids.length} tasks`} failed a check.`,
    `${listed(run, ids)}\n\nIf you have fixed the cause, Planloom can check the worktree again and land it. Otherwise the agent can continue its work, or start again from a clean worktree.`,
    {
      'Check and Land': { accept: ids },
      Continue: { goOn: ids },
      'Start Again': { retry: ids },
      'Leave for Later': {},
    },
  );
}

async function askWhatToRetry({ run, failed }: ResumeProposal) {
  const others = tasksOf(run, failed).filter((task) => !failedCheck(task));
  const items = others.map((task) => ({
    id: task.id,
    label: plain(taskTitle(task)),
    description: plain(taskSummary(task, run)),
    detail: task.error ? plain(task.error) : undefined,
    picked: true,
  }));
  if (!items.length) return [];
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Resume Run',
    placeHolder: 'Select the tasks to start again. Their work so far is saved.',
    canPickMany: true,
  });
  return chosen?.map(({ id }) => id);
}

async function askAboutInterrupted({ run, interrupted: ids }: ResumeProposal) {
  if (!ids.length) return {};
  const how = tasksOf(run, ids).every(({ stopped }) => stopped) ? 'stopped' : 'interrupted';
  return choose(
    `${ids.length === 1 ? 'One task was' : `${ids.length} tasks were`} ${how}.`,
    `${listed(run, ids)}\n\nThe agent can continue from where it stopped, or start again from a clean worktree, with its partial work saved. You can also land the partial work as it is.`,
    {
      Continue: { goOn: ids },
      'Start Again': { confirmInterrupted: ids },
      'Land Partial Work': { confirmInterrupted: ids, keepPartial: true },
    },
  );
}

const acceptsMismatches = async ({ run, mismatched }: ResumeProposal) =>
  !mismatched.length ||
  confirm(
    'The plan no longer has these landed tasks as they were run.',
    `${listed(run, mismatched)}\n\nTheir commits stay on ${run.branch}.`,
    'Review the Plan',
  );

/** The runs that are being resumed. A second request to resume one of them is ignored. */
const resuming = new Set<string>();

async function unlessResuming<T>(run: string, work: () => Promise<T>) {
  if (resuming.has(run)) return;
  resuming.add(run);
  try {
    return await work();
  } finally {
    resuming.delete(run);
  }
}

/**
 * Asks the questions that a resume needs. Failed tasks are asked about only if `retry` is not
 * given.
 */
async function ask(services: Services, view: RunView, retry?: string[]) {
  await saveInputs(view.spec.planFile);
  const proposal = await proposeResume(view.spec.checkout, view.run);
  if (proposal.notice) void vscode.window.showInformationMessage(plain(proposal.notice));
  const task = await findUnresolved(services, proposal, retry);
  if (task) return announceConflict(services, { view, task });
  const checked: ResumeChoices | undefined = retry ? {} : await askAboutFailedChecks(proposal);
  const again = checked && (retry ?? (await askWhatToRetry(proposal)));
  const stopped: ResumeChoices | undefined = again && (await askAboutInterrupted(proposal));
  if (!checked || !again || !stopped || !(await acceptsMismatches(proposal))) return;
  const choices = {
    ...checked,
    ...stopped,
    retry: [...again, ...(checked.retry ?? [])],
    goOn: [...(stopped.goOn ?? []), ...(checked.goOn ?? [])],
  };
  return { proposal, choices };
}

/**
 * Waits for the run to halt, and resumes it, offering the same choices as `planloom run resume`.
 * Dismissing any question leaves the run as it is.
 */
export async function resume(services: Services, run: string, retry?: string[]) {
  const { runs } = services;
  if (runs.isDriven(run)) {
    const message = 'Planloom: resuming once the running agents have finished';
    const location = vscode.ProgressLocation.Window;
    await vscode.window.withProgress({ location, title: message }, () => runs.whenHalted(run));
    if (runs.get(run)?.halt?.reason === 'cancelled') return;
  }
  const view = runs.get(run);
  if (view?.status !== 'halted') return;
  const answers = await unlessResuming(run, () => ask(services, view, retry));
  if (!answers) return;
  const start = await approveResume(answers.proposal, answers.choices, approve);
  if (start) await unlessResuming(run, async () => runs.adopt(await start()));
}
