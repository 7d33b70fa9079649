import * as vscode from 'vscode';
import { createQueue } from '../../engine/base/queue';
import { amendRun, proposeAmendment } from '../../engine/run/operations/amend';
import { proposeResume } from '../../engine/run/operations/resume';
import { steer } from '../../engine/run/operations/steer';
import type { Proposal } from '../../engine/run/view/proposal';
import type { RunView } from '../../engine/run/view/run-view';
import { approve } from '../approval/gate';
import { saveInputs } from '../approval/inputs';
import type { RunCommand, Services } from '../services';
import { plain } from '../text';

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
  let amendment = await proposeAmendment(spec.checkout, run);
  if (!amendment.changes.length) {
    const message = ['No edit applies to this run.', ...amendment.ignored].join(' ');
    return void vscode.window.showInformationMessage(plain(message));
  }
  const again = async () => (amendment = await proposeAmendment(spec.checkout, run)).proposal;
  if (!(await approve(amendment.proposal, again, () => amendment))) return;
  const handle = await amendRun(amendment);
  if (handle) runs.adopt(handle);
}
