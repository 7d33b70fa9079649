import { Refusal } from '../../engine/base/refusal';
import { acceptDroppedEdits } from '../../engine/run/operations/resolve';
import { proposeResume, resumeRun } from '../../engine/run/operations/resume';
import { askApproval } from '../approval';
import { Declined } from '../exit';
import { followRun } from '../follow';
import { section } from '../output/layout';
import { proposalLines } from '../output/proposal';
import { tell } from '../output/terminal';

interface ResumeOptions {
  yes?: boolean;
  retry?: string[];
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
  if (proposal.changed) {
    tell([
      'The plan or the config changed since this run was approved.',
      ...section(
        'Landed, but no longer in the plan with the same id and text',
        proposal.mismatched,
      ),
      '',
      ...proposalLines(proposal.changed),
    ]);
    if (!options.yes && (await askApproval('Go on with these changes? [y/N] ')) !== 'y') {
      throw new Declined();
    }
  }
  for (const id of options.dropEdits ?? [])
    await acceptDroppedEdits(process.cwd(), proposal.run.run, id);
  const { retry, confirmInterruptedTasks: confirmInterrupted, keepPartial } = options;
  return followRun(() => resumeRun(proposal, { retry, confirmInterrupted, keepPartial }), options);
}
