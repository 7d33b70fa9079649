import type { Runner } from '../../jobs/job';
import { containersOf, hasWorktree } from '../../jobs/runners/container';
import { runnerFor } from '../../jobs/runners/container-runner';
import { fetchLast, inUse, release } from '../../jobs/runners/release';
import type { Run } from './run';

/** The runner for the next job. It is looked up each time, since an amendment can change it. */
export function runnerOf(run: Run): Runner {
  const { id, folder, repository, config, state } = run;
  const { checkout } = state.spec;
  const included = () => run.includedFiles();
  return runnerFor(config, { id, folder, repository, checkout, included });
}

const containersAt = ({ folder }: Run, cwd: string) =>
  containersOf(folder).filter((found) => found.cwd === cwd);

/**
 * Copies into a worktree the changes made in its container since the last turn, for example from a
 * terminal.
 */
export async function fetchFromContainer(run: Run, cwd: string): Promise<void> {
  for (const container of containersAt(run, cwd)) await fetchLast(container);
}

/** Fetches the work of the worktree's container, if it has one, and removes it. */
export const removeContainerAt = (run: Run, cwd: string) => release(containersAt(run, cwd));

/**
 * Fetches the work from the run's containers and removes them: all of them, or only those in which
 * no task can continue.
 */
export async function removeContainers(run: Run, which: 'all' | 'unused'): Promise<void> {
  const going = containersOf(run.folder).filter(
    (found) =>
      which === 'all' || (!inUse.has(found.name) && !(found.placement && hasWorktree(found))),
  );
  await release(going);
}
