import { resolve } from 'node:path';
import { formatTokens } from '../../engine/base/format';
import { applyEdits } from '../../engine/base/text';
import { annotationOffer } from '../../engine/run/operations/annotation-offer';
import { propose } from '../../engine/run/operations/propose';
import { haltedRunOf } from '../../engine/run/operations/runs';
import { startRun } from '../../engine/run/operations/start';
import { capTokensOffer } from '../../engine/run/view/describe-proposal';
import type { Overrides, Proposal } from '../../engine/run/view/proposal';
import { askApproval, canAsk } from '../approval';
import { Declined } from '../exit';
import { followRun } from '../follow';
import { proposalLines } from '../output/proposal';
import { landedOf } from '../output/tasks';
import { tell } from '../output/terminal';
import { rewritePlan } from '../plan';
import runResume from './run-resume';

interface RunOptions extends Omit<Overrides, 'noPullRequests'> {
  yes?: boolean;
  pr: boolean;
  json?: boolean;
}

export default async function run(file: string, { yes, pr, json, ...choices }: RunOptions) {
  const overrides: Overrides = pr ? choices : { ...choices, noPullRequests: true };
  const halted = await haltedRunOf(resolve(file));
  if (halted) {
    tell([`Run ${halted.run} of this plan has halted, with ${landedOf(halted)} tasks landed.`]);
    const again = 'A new run pays for those again.';
    if (yes || !canAsk())
      tell([`${again} To go on instead: planloom run resume ${halted.run}`, '']);
    else if ((await askApproval(`${again} Resume it instead? [y/N] `)) === 'y') {
      return runResume(halted.run, {
        json,
        goOn: halted.tasks.flatMap(({ id, state }) =>
          state === 'interrupted' || state === 'failed' ? id : [],
        ),
      });
    }
  }
  for (;;) {
    const proposal = await propose(resolve(file), overrides, process.cwd());
    tell(proposalLines(proposal));
    if (yes || (await approveOrEdit(proposal, overrides)) === 'approved') {
      return followRun(() => startRun(proposal), { json });
    }
  }
}

async function approveOrEdit(
  proposal: Proposal,
  overrides: Overrides,
): Promise<'approved' | 'edited'> {
  const edits = offeredEdits(proposal);
  const offers = edits.map(({ key, title }) => `, or ${key} to ${title}`).join('');
  const capTokens = capTokensOffer(proposal);
  const capOffer = capTokens ? `, or c to cap each task at ${formatTokens(capTokens)}` : '';
  const answer = await askApproval(`Run this plan? [y/N${offers}${capOffer}] `);
  if (answer === 'y') return 'approved';
  if (answer === 'c' && capTokens) {
    overrides.capTokens = capTokens;
    return 'edited';
  }
  const edit = edits.find(({ key }) => key === answer);
  if (!edit) throw new Declined();
  rewritePlan(proposal.spec.planFile, proposal.planText, applyEdits(proposal.planText, edit.edits));
  tell(['The plan was edited.', '']);
  return 'edited';
}

function offeredEdits(proposal: Proposal) {
  const { toSolo, toTeam, modes } = proposal.critique;
  return [
    { key: 'a', title: 'add inferred depends_on lines', change: annotationOffer(proposal) },
    { key: 'r', title: 'remove the solo mode', change: modes[0]?.fix },
    { key: 's', title: 'go solo', change: toSolo },
    { key: 't', title: 'go team', change: toTeam },
  ].flatMap(({ change, ...offer }) => (change ? [{ ...offer, edits: change.edits }] : []));
}
