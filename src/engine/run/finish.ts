import { writeFileSync } from 'node:fs';
import { orderHistory } from './landing/history';
import { tickPlan } from './landing/tick-plan';
import { observe } from './observe';
import { reportFile } from './places';
import { publish } from './publishing/publish';
import { renderReport } from './reports/run-report';
import type { Run } from './run';
import { cleanUp } from './workspaces/clean-up';
import type { Workspaces } from './workspaces/workspaces';

/** Ends a run that has nothing in flight. A resume may repeat every step. */
export async function finish(
  run: Run,
  places: Workspaces,
  outcome: 'halted' | 'succeeded',
  isCancelled: () => boolean,
): Promise<void> {
  places.stopPreparing();
  if (outcome === 'halted') {
    // Whatever made the run halt, such as a full disk, must not keep it from ending.
    await cleanUp(run, places, 'landed').catch(() => undefined);
    await Promise.resolve()
      .then(() => writeReport(run, outcome))
      .catch(() => undefined);
    return run.journal.recordOrRemember({ event: 'run.halted' });
  }
  await run.orNote('The history stays in the order of landing', () => orderHistory(run, places));
  await run.orNote('The steps in the plan were not ticked', () => tickPlan(run));
  if (isCancelled()) return;
  await publish(run, places);
  await run.orNote('Some worktrees are left for `planloom runs gc`', () =>
    cleanUp(run, places, 'all'),
  );
  writeReport(run, outcome);
  run.record({ event: 'run.succeeded' });
}

function writeReport({ folder, state }: Run, outcome: 'halted' | 'succeeded'): void {
  const view = observe(folder, { ...state, outcome }, { live: true });
  writeFileSync(reportFile(folder), renderReport(view));
}
