import { resolve } from 'node:path';
import { propose } from '../../engine/run/operations/propose';
import { haltedRunOf } from '../../engine/run/operations/runs';
import { startRun } from '../../engine/run/operations/start';
import type { Overrides } from '../../engine/run/view/proposal';
import type { RunView } from '../../engine/run/view/run-view';
import { askApproval, canAsk } from '../approval';
import { followRun } from '../follow';
import { approveOrEdit } from '../gate';
import { proposalLines } from '../output/proposal';
import { landedOf } from '../output/tasks';
import { tell } from '../output/terminal';
import runResume from './run-resume';

interface RunOptions extends Omit<Overrides, 'noPullRequests'> {
  yes?: boolean;
  pr: boolean;
  json?: boolean;
}

export default async function run(file: string, { yes, pr, json, ...choices }: RunOptions) {
  const overrides: Overrides = pr ? choices : { ...choices, noPullRequests: true };
  const halted = await haltedRunOf(resolve(file));
  if (halted && (await resumesInstead(halted, yes))) {
    const stopped = halted.tasks.filter(
      ({ state }) => state === 'interrupted' || state === 'failed',
    );
    return runResume(halted.run, { json, goOn: stopped.map(({ id }) => id) });
  }
  for (;;) {
    const proposal = await propose(resolve(file), overrides, process.cwd());
    tell(proposalLines(proposal));
    if (yes || (await approveOrEdit(proposal, overrides)) === 'approved') {
      return followRun(() => startRun(proposal), { json });
    }
  }
}

async function resumesInstead(halted: RunView, yes = false): Promise<boolean> {
  tell([
    `Run ${halted.run} of this plan has halted, with ${landedOf(halted)} tasks landed. A new run pays for those again.`,
  ]);
  if (!yes && canAsk())
    return (await askApproval('Resume it instead, with its own options? [y/N] ')) === 'y';
  tell([`To go on with it instead: planloom run resume ${halted.run}`, '']);
  return false;
}
