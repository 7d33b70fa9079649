import * as vscode from 'vscode';
import { logFailure } from '../../engine/base/log';
import { proposeResume, resumeRun } from '../../engine/run/operations/resume';
import type { ResumeChoices, ResumeProposal } from '../../engine/run/view/proposal';
import type { RunView } from '../../engine/run/view/run-view';
import { approve } from '../approval/gate';
import { saveInputs } from '../approval/inputs';
import { announceConflict } from '../conflicts/review';
import { taskTitle } from '../run-model/appearance';
import { taskSummary } from '../run-model/summary';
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
  const choice = await vscode.window.showWarningMessage(
    `${interrupted.length === 1 ? 'One task was' : `${interrupted.length} tasks were`} interrupted.`,
    {
      modal: true,
      detail: `${listed(run, interrupted)}\n\nGo on where the work stopped? Start again from a clean worktree, with the partial work saved to a ref? Or land it as it is, though it may be unfinished?`,
    },
    ...Object.keys(choices),
  );
  return choice ? choices[choice] : undefined;
}

const acceptsMismatches = async ({ run, mismatched }: ResumeProposal) =>
  !mismatched.length ||
  vscode.window.showWarningMessage(
    'The plan no longer has these landed tasks as they were run.',
    { modal: true, detail: `${listed(run, mismatched)}\n\nTheir commits stay on ${run.branch}.` },
    'Review the Plan',
  );

/** The runs whose resume is asking its questions or starting. A second click on one does nothing. */
const resuming = new Set<string>();

async function alone<T>(run: string, work: () => Promise<T>) {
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
  const answers = await alone(run, () => ask(services, view, retry));
  if (!answers) return;
  let { proposal } = answers;
  if (proposal.changed) {
    const changed = await approve(proposal.changed, async () => {
      proposal = await proposeResume(view.spec.checkout, run);
      return proposal.changed;
    });
    if (!changed) return;
    proposal = { ...proposal, changed };
  }
  await alone(run, async () => runs.adopt(await resumeRun(proposal, answers.choices)));
}
