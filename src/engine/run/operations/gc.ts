import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, Refusal } from '../../base/refusal';
import { branchRef, listRefs, type Ref } from '../../git/refs';
import { openRepository, type Repository } from '../../git/repository';
import { entriesOf } from '../../git/worktrees';
import { containersOf } from '../../jobs/runners/container';
import { readJob } from '../../jobs/watch';
import { Run } from '../context/run';
import { taskBranch } from '../core/names';
import type { RunState } from '../core/state';
import { recover, requireInPlace } from '../driver/take-over';
import { dropMerge } from '../merging/worktree';
import { pruneBackups } from '../storage/backup';
import { Journal, readState } from '../storage/journal';
import { acquireLock, removeDeadLock, type Lock } from '../storage/lock';
import { jobsFolder, stateFolderOf } from '../storage/paths';
import {
  clearUnstartedLock,
  findRun,
  lockObstacle,
  refuseFromJob,
  runFolders,
} from '../storage/runs';
import { savedWorkOf } from '../view/observe';
import type { SavedWork } from '../view/run-view';
import { cleanUp, isUnused, worktreesOf } from '../worktrees/clean-up';
import { Worktrees } from '../worktrees/worktrees';
import { stateFolder } from './runs';

export interface Garbage {
  /** Containers, folders and branches. In a dry run, those that would be removed. */
  removed: string[];
  /** The saved work of the removed runs. The refs outlive the logs that listed them. */
  saved: SavedWork[];
  /** Why a run was left alone. */
  kept: string[];
}

/** Removes the worktrees, task branches and logs of the named run, or of every run that succeeded. */
export async function collectGarbage(
  path: string,
  { dryRun = false, run }: { dryRun?: boolean; run?: string } = {},
): Promise<Garbage> {
  const repository = await openRepository(path);
  const states = stateFolderOf(repository);
  const folders = run ? [(await findRun(path, run)).folder] : runFolders(states);
  const garbage: Garbage = { removed: [], saved: [], kept: [] };
  if (!dryRun) pruneBackups(states);
  if (folders.length === 0) return garbage;
  if (!dryRun) {
    refuseFromJob(states);
    clearUnstartedLock(states);
  }
  // One listing serves every run, because a repository can have hundreds of them.
  const branches = await listRefs(repository.git, 'refs/heads/');
  for (const folder of folders) {
    const request = { run: basename(folder), purpose: 'gc' } as const;
    const holder = lockObstacle(states, request);
    if (holder && run) throw new Refusal(holder);
    let lock: Lock | undefined;
    try {
      if (holder) throw new Error(holder);
      if (!dryRun) lock = acquireLock(states, request);
      const state = readState(folder);
      if (hasLiveJob(folder)) throw new Error('an agent is still at work. Cancel the run first.');
      if (!run && state && state.outcome !== 'succeeded') {
        throw new Error(
          `it can still be resumed. To remove it, run \`planloom runs gc ${state.run}\`.`,
        );
      }
      // A run that succeeded has already removed its worktrees, so if it has been moved since, only
      // its logs are left.
      const onlyLogs = !state || (state.outcome === 'succeeded' && state.statePath !== folder);
      if (!onlyLogs) requireInPlace(folder, state);
      const made = onlyLogs ? [] : madeBy(state, branches);
      if (!dryRun) {
        if (!onlyLogs) await remove(repository, folder, state);
        garbage.saved.push(...(state?.saved.map(savedWorkOf) ?? []));
        rmSync(folder, { recursive: true });
      }
      garbage.removed.push(...made, folder);
    } catch (error) {
      garbage.kept.push(`Run ${basename(folder)} stays: ${messageOf(error)}`);
    } finally {
      lock?.release();
    }
  }
  return garbage;
}

/**
 * Removes locks whose holders have died. Returns false if there were none. A live lock is never
 * removed.
 */
export const forceUnlock = async (path: string) => removeDeadLock(await stateFolder(path));

const hasLiveJob = (folder: string) =>
  entriesOf(jobsFolder(folder)).some(
    (name) => readJob(join(jobsFolder(folder), name)).state === 'running',
  );

function madeBy(state: RunState, allBranches: Ref[]): string[] {
  const prefix = branchRef(taskBranch(state.run, ''));
  const branches = allBranches
    .filter(({ name }) => name.startsWith(prefix))
    .filter(isUnused(state));
  return [
    ...containersOf(state.statePath).map(({ name }) => name),
    ...worktreesOf(state),
    ...branches.map(({ name }) => name.replace('refs/heads/', '')),
  ];
}

async function remove(repository: Repository, folder: string, state: RunState) {
  const journal = new Journal(folder, state);
  try {
    const run = new Run(repository, folder, journal);
    await recover(run);
    if (state.merging) await dropMerge(run);
    await cleanUp(run, new Worktrees(run), 'all');
  } finally {
    journal.close();
  }
}
