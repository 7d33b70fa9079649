import { amendRun, proposeAmendment } from '../../engine/run/operations/amend';
import { askApproval } from '../approval';
import { Declined } from '../exit';
import { section } from '../output/layout';
import { proposalLines } from '../output/proposal';
import { tell } from '../output/terminal';
import { followIfResumed, type SteerOptions } from '../steer';

export default async function runsAmend(runId: string | undefined, options: SteerOptions) {
  const amendment = await proposeAmendment(process.cwd(), runId);
  const { run, proposal, changes, ignored } = amendment;
  tell([
    ...proposalLines(proposal),
    ...section('Changes', changes),
    ...section('Too late', ignored),
    '',
  ]);
  if (!options.yes && (await askApproval('Apply these changes? [y/N] ')) !== 'y')
    throw new Declined();
  const handle = await amendRun(amendment);
  return followIfResumed(handle, 'The run is amended.', { ...options, run: run.run });
}
