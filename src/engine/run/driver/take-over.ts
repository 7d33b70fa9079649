import { existsSync, lstatSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { branchRef } from '../../git/refs';
import { entriesOf } from '../../git/worktrees';
import { readJob, stopJob } from '../../jobs/watch';
import { endMarked } from '../../platform/process';
import { GIT_MARKER, Run } from '../context/run';
import { savedRefs, taskBranch } from '../core/names';
import { endOfOrphan } from '../core/resume';
import { tasksWith, type RunState } from '../core/state';
import { unloggedMove } from '../landing/branch';
import { Journal, readState } from '../storage/journal';
import { acquireLock, type Lock, type LockRequest } from '../storage/lock';
import {
  cancelFile,
  finalReviewJob,
  jobsFolder,
  makeStateFolder,
  runningJob,
} from '../storage/paths';
import { clearUnstartedLock, refuseFromJob, type StoredRun } from '../storage/runs';
import { launchedJob } from '../view/observe';

/**
 * Takes the lock for a run that no engine drives, and repairs what a crash may have left. `use`
 * must release the lock. If it throws, the lock is put back as it was found.
 */
export async function takeOver<T>(
  { repository, folder, state }: StoredRun,
  use: (run: Run, lock: Lock) => Promise<T>,
  how: Partial<LockRequest> = {},
): Promise<T> {
  refuseFromJob(dirname(folder));
  requireInPlace(folder, state);
  if (lstatSync(state.worktreesPath, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Refusal(
      `${state.worktreesPath} has become a link, which Planloom does not follow. Put the folder back.`,
    );
  }
  clearUnstartedLock(await makeStateFolder(repository));
  const lock = acquireLock(dirname(folder), { ...resumeRequest(state), ...how });
  let journal: Journal | undefined;
  try {
    journal = new Journal(folder, readState(folder) ?? state);
    const run = new Run(repository, folder, journal);
    rmSync(cancelFile(folder), { force: true });
    await recover(run);
    return await use(run, lock);
  } catch (error) {
    journal?.close();
    // A crashed run's agents may still be at work, so a refusal must not let another run in.
    lock.giveBack();
    throw error;
  }
}

/** Like `takeOver`, for an operation that is done with the run when `use` returns. */
export const whileLocked = <T>(
  stored: StoredRun,
  use: (run: Run) => Promise<T> | T,
  how?: Partial<LockRequest>,
) =>
  takeOver(
    stored,
    async (run, lock) => {
      const result = await use(run);
      run.journal.close();
      lock.release();
      return result;
    },
    how,
  );

export const resumeRequest = ({ run }: RunState): LockRequest => ({ run, purpose: 'resume' });

/** Logs the end of each turn that the last engine left, and that cannot be adopted. */
export function recordOrphans({ state, folder, journal }: Run): void {
  for (const task of tasksWith(state, 'running')) {
    const end = endOfOrphan(task, launchedJob(folder, task));
    if (end) journal.record(end);
  }
}

/** In a copy of a repository, a run's log still names the worktrees of the original. */
export function requireInPlace(folder: string, { run, statePath, outcome }: RunState): void {
  if (folder === statePath || outcome === 'succeeded') return;
  throw new Refusal(
    `Run ${run} was made in ${statePath}, and its worktrees belong to the repository there. ` +
      'Continue it there, or move the repository back.',
  );
}

/**
 * Stops every process that the last engine left running, except agents that can be adopted. Then
 * removes stale ref locks and logs any move of the branch that the log lacks.
 */
export async function recover(run: Run): Promise<void> {
  const { folder, state } = run;
  // A merge's git is left to finish, since it may be writing the user's checkout.
  if (!state.outcome) await endMarked(GIT_MARKER, run.id);
  if (!state.outcome || state.merging) {
    const adoptable = [...state.agenda.tasks('withJob')].map((task) => runningJob(folder, task));
    if (state.finalReview.isRunning) adoptable.push(finalReviewJob(folder, state));
    for (const name of entriesOf(jobsFolder(folder))) {
      const job = join(jobsFolder(folder), name);
      const status = readJob(job).state;
      if (status === 'lost' || (status === 'running' && !adoptable.includes(job)))
        await stopJob(job);
    }
  }
  if (!state.outcome || state.moving) removeRefLocks(run);
  const move = await unloggedMove(run.git, state);
  if (move) run.journal.record(move);
}

/**
 * Removes the lock files that a killed git left on the run's refs. The lock on a running task's
 * branch is kept, since its agent may be holding it.
 */
function removeRefLocks({ id, state, repository }: Run): void {
  const pathOf = (ref: string) => join(repository.commonDir, ref);
  const lockOf = (branch: string) => pathOf(`${branchRef(branch)}.lock`);
  const held = tasksWith(state, 'running').map(({ task }) => lockOf(taskBranch(id, task.slug)));
  const left = [branchRef(taskBranch(id, '')), savedRefs(id)]
    .map(pathOf)
    .flatMap((folder) => entriesOf(folder).map((name) => join(folder, name)))
    .filter((file) => file.endsWith('.lock') && !held.includes(file));
  for (const lock of [lockOf(state.spec.branch), ...left]) if (existsSync(lock)) rmSync(lock);
}
