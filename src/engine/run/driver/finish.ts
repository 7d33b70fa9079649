import { writeFileSync } from 'node:fs';
import { debug } from '../../base/log';
import type { Run } from '../context/run';
import { orderHistory } from '../landing/history';
import { tickPlan } from '../landing/tick-plan';
import { publish } from '../publishing/publish';
import { reportFile } from '../storage/paths';
import { baseStatus, canMerge } from '../view/next-steps';
import { observe } from '../view/observe';
import { renderReport } from '../view/report';
import { cleanUp } from '../worktrees/clean-up';
import type { RepositoryWatch } from '../worktrees/watch/watch';
import type { Worktrees } from '../worktrees/worktrees';

/** Ends a run that has nothing in flight. A resume may repeat every step. */
export async function finish(
  run: Run,
  worktrees: Worktrees,
  watch: RepositoryWatch,
  outcome: 'halted' | 'succeeded',
  isCancelled: () => boolean,
): Promise<void> {
  if (outcome === 'halted') {
    await watch.report();
    // Whatever made the run halt, such as a full disk, must not keep it from ending.
    await cleanUp(run, worktrees, 'landed').catch((error) => debug('Cleaning up failed', error));
    await writeReport(run, outcome).catch((error) => debug('The report was not written', error));
    return run.journal.recordOrRemember({ event: 'run.halted' });
  }
  await run.orNote('The history stays in the order of landing', () => orderHistory(run, worktrees));
  await run.orNote('The steps in the plan were not ticked', () => tickPlan(run));
  await watch.report();
  if (isCancelled()) return;
  await publish(run, worktrees);
  await run.orNote('Some worktrees are left for `planloom runs gc`', () =>
    cleanUp(run, worktrees, 'all'),
  );
  await writeReport(run, outcome);
  run.record({ event: 'run.succeeded' });
}

async function writeReport({ folder, state }: Run, outcome: 'halted' | 'succeeded') {
  const view = observe(folder, { ...state, outcome }, { live: true });
  writeFileSync(
    reportFile(folder),
    renderReport(view, canMerge(view) ? await baseStatus(view) : undefined),
  );
}
