import { localRunner } from '../../jobs/launch';
import type { Runner } from '../../jobs/runner';
import { containersOf, hasWorktree } from '../../jobs/runners/container';
import { ContainerRunner } from '../../jobs/runners/container-runner';
import { hostSettings } from '../../jobs/runners/hosts/hosts';
import { isInUse, release } from '../../jobs/runners/release';
import type { Run } from './run';

/** Where the run's next job goes. An amendment can change that. */
export function runnerOf(run: Run): Runner {
  const { id, folder, repository, config, state } = run;
  const host = hostSettings(config);
  if (!host) return localRunner;
  return new ContainerRunner(host, {
    ...{ id, folder, repository, checkout: state.spec.checkout },
    longestJobMs: config.concurrency.perSubagentTimeoutMs + config.planloom.killGraceMs,
    keep: config.planloom.worktrees.keep,
    included: () => run.includedFiles(),
  });
}

/** Fetches the work of the run's containers and removes them: all, or those that no task can go on in. */
export async function removeContainers(run: Run, which: 'all' | 'unused'): Promise<void> {
  const going = containersOf(run.folder).filter(
    (found) => which === 'all' || (!isInUse(found) && !(found.placement && hasWorktree(found))),
  );
  if (going.length > 0) await release(going);
}
