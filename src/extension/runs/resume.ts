import { confirm } from '../runs/run-commands';
import * as vscode from 'vscode';
import { logFailure } from '../../engine/api/log';
import {
  approveResume,
  proposeResume,
  type ResumeChoices,
  type ResumeProposal,
  type RunView,
} from '../../engine/api/runs';
import { approve } from '../approval/gate';
import { saveInputs } from '../approval/inputs';
import { announceConflict } from '../conflicts/review';
import { taskSummary, taskTitle } from '../run-model/appearance';
import type { Services } from '../services';
import { plain } from '../text';

const tasksOf = ({ tasks }: RunView, ids: string[]) => tasks.filter(({ id }) => ids.includes(id));

const listed = (view: RunView, ids: string[]) =>
  tasksOf(view, ids)
    .map((task) => plain(taskTitle(task)))
    .join('\n');

/** A conflict that cannot be read is left for the engine to judge. */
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

async function askWhatToRetry({ run, failed }: ResumeProposal) {
  const items = tasksOf(run, failed).map((task) => ({
    id: task.id,
    label: plain(taskTitle(task)),
    description: plain(taskSummary(task, run)),
    detail: task.error ? plain(task.error) : undefined,
    picked: true,
  }));
  if (!items.length) return [];
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Resume Run',
    placeHolder: 'Tick the tasks to run again on the new tip. Their work so far is saved.',
    canPickMany: true,
  });
  return chosen?.map(({ id }) => id);
}

async function askAboutInterrupted({
  run,
  interrupted,
}: ResumeProposal): Promise<ResumeChoices | undefined> {
  if (!interrupted.length) return {};
  const choices: Record<string, ResumeChoices> = {
    'Go On': { goOn: interrupted },
    'Start Again': { confirmInterrupted: interrupted },
    'Land Partial Work': { confirmInterrupted: interrupted, keepPartial: true },
  };
  const choice = await confirm(
    `${interrupted.length === 1 ? 'One task was' : `${interrupted.length} tasks were`} interrupted.`,
    `${listed(run, interrupted)}\n\nGo on where the work stopped? Start again from a clean worktree, with the partial work saved to a ref? Or land it as it is, though it may be unfinished?`,
    ...Object.keys(choices),
  );
  return choice ? choices[choice] : undefined;
}

const acceptsMismatches = async ({ run, mismatched }: ResumeProposal) =>
  !mismatched.length ||
  confirm(
    'The plan no longer has these landed tasks as they were run.',
    `${listed(run, mismatched)}\n\nTheir commits stay on ${run.branch}.`,
    'Review the Plan',
  );

/** The runs whose resume is asking its questions or starting. A second click on one does nothing. */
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

/** Without `retry`, it asks which failed tasks to run again. */
async function ask(services: Services, view: RunView, retry?: string[]) {
  await saveInputs(view.spec.planFile);
  const proposal = await proposeResume(view.spec.checkout, view.run);
  if (proposal.notice) void vscode.window.showInformationMessage(plain(proposal.notice));
  const task = await findUnresolved(services, proposal, retry);
  if (task) return announceConflict(services, { view, task });
  retry ??= await askWhatToRetry(proposal);
  const choices = retry && (await askAboutInterrupted(proposal));
  if (choices && (await acceptsMismatches(proposal))) {
    return { proposal, choices: { ...choices, retry } };
  }
}

/**
 * Resumes with the command line's choices, once the run has halted. Dismissing any question leaves
 * the run as it is.
 */
export async function resume(services: Services, run: string, retry?: string[]) {
  const { runs } = services;
  if (runs.isDriven(run)) {
    const message = 'Planloom: resuming once the agents in flight have finished';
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
