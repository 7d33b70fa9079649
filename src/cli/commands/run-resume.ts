import { Refusal } from '../../engine/base/refusal';
import { acceptDroppedEdits } from '../../engine/run/operations/resolve';
import { proposeResume, resumeRun } from '../../engine/run/operations/resume';
import { approveChanges } from '../approval';
import { followRun } from '../follow';
import { tell } from '../output/terminal';

interface ResumeOptions {
  yes?: boolean;
  retry?: string[];
  goOn?: string[];
  confirmInterruptedTasks?: string[];
  keepPartial?: boolean;
  dropEdits?: string[];
  json?: boolean;
}

export default async function runResume(runId: string | undefined, options: ResumeOptions) {
  if (options.keepPartial && !options.confirmInterruptedTasks) {
    throw new Refusal(
      '--keep-partial needs --confirm-interrupted-tasks, to say whose work to keep.',
    );
  }
  const proposal = await proposeResume(process.cwd(), runId);
  if (proposal.notice) tell([proposal.notice]);
  if (proposal.changed) await approveChanges(proposal.changed, options.yes);
  for (const id of options.dropEdits ?? [])
    await acceptDroppedEdits(process.cwd(), proposal.run.run, id);
  const { retry, goOn, confirmInterruptedTasks: confirmInterrupted, keepPartial } = options;
  return followRun(
    () => resumeRun(proposal, { retry, goOn, confirmInterrupted, keepPartial }),
    options,
  );
}
