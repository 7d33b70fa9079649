import type { Runner } from '../../jobs/job';
import { containersOf, hasWorktree } from '../../jobs/runners/container';
import { runnerFor } from '../../jobs/runners/container-runner';
import { fetchLast, inUse, release } from '../../jobs/runners/release';
import type { Run } from './run';

/** Where the run's next job goes. An amendment can change that. */
export function runnerOf(run: Run): Runner {
  const { id, folder, repository, config, state } = run;
  const { checkout } = state.spec;
  const included = () => run.includedFiles();
  return runnerFor(config, { id, folder, repository, checkout, included });
}

const containersAt = ({ folder }: Run, cwd: string) =>
  containersOf(folder).filter((found) => found.cwd === cwd);

/** Brings a worktree what was done in its container since the last turn, as from a terminal. */
export async function fetchFromContainer(run: Run, cwd: string): Promise<void> {
  for (const container of containersAt(run, cwd)) await fetchLast(container);
}

/** Fetches the work of the worktree's container, if it has one, and removes it. */
export const removeContainerAt = (run: Run, cwd: string) => release(containersAt(run, cwd));

/** Fetches the work of the run's containers and removes them: all, or those that no task can go on in. */
export async function removeContainers(run: Run, which: 'all' | 'unused'): Promise<void> {
  const going = containersOf(run.folder).filter(
    (found) =>
      which === 'all' || (!inUse.has(found.name) && !(found.placement && hasWorktree(found))),
  );
  await release(going);
}
