import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJob, stopJob } from '../agents/supervise';
import { entriesOf, removeStaleLocks } from '../git/worktrees';
import { endMarked } from '../platform/process';
import { acquireLock, type Lock } from '../store/lock';
import { tasksWith } from './core/state';
import { Journal, readState } from './journal';
import { unloggedMove } from './landing/branch';
import { agentJob, cancelFile, jobsFolder } from './places';
import { GIT_MARKER, Run } from './run';
import type { StoredRun } from './runs';

/**
 * Takes the lock for a run that no engine drives, and mends what a crash may have left.
 * The lock is `use`'s to release, unless it throws.
 */
export async function takeOver<T>(
  { repository, folder, state }: StoredRun,
  use: (run: Run, lock: Lock) => Promise<T>,
): Promise<T> {
  const lock = acquireLock(dirname(folder), { run: state.run, purpose: 'resume' });
  let journal: Journal | undefined;
  try {
    journal = new Journal(folder, readState(folder) ?? state);
    const run = new Run(repository, folder, journal);
    if (existsSync(cancelFile(folder))) rmSync(cancelFile(folder));
    await recover(run);
    return await use(run, lock);
  } catch (error) {
    journal?.close();
    lock.release();
    throw error;
  }
}

/** Ends all that the last engine left running, but for the agents that can be adopted. */
export async function recover(run: Run): Promise<void> {
  const { folder, state } = run;
  if (!state.outcome) {
    await endMarked(GIT_MARKER, run.id);
    const adoptable = tasksWith(state, 'running').map((task) => agentJob(folder, task));
    for (const name of entriesOf(jobsFolder(folder))) {
      const job = join(jobsFolder(folder), name);
      const status = readJob(job).state;
      if (status === 'lost' || (status === 'running' && !adoptable.includes(job)))
        await stopJob(job);
    }
  }
  if (state.moving) removeStaleLocks(run.repository, '', state.spec.branch);
  const move = await unloggedMove(run.git, state);
  if (move) run.record(move);
}
