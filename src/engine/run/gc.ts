import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readJob } from '../agents/supervise';
import { openRepository, type Repository } from '../git/repository';
import { entriesOf } from '../git/worktrees';
import { messageOf, Refusal } from '../refusal';
import { acquireLock, lockProblem, removeDeadLock } from '../store/lock';
import type { RunState } from './core/state';
import { Journal, readState } from './journal';
import { savedWorkOf } from './observe';
import { jobsFolder, stateFolderOf } from './places';
import { clearStillbornLock } from './proposing/lock-check';
import { Run } from './run';
import { findRun, runFolders, stateFolder } from './runs';
import { recover, requireInPlace } from './take-over';
import type { SavedWork } from './view';
import { cleanUp, isUnused, taskBranchesOf, worktreesOf } from './workspaces/clean-up';
import { Workspaces } from './workspaces/workspaces';

export interface Garbage {
  /** Folders and branches. In a dry run, those that would go. */
  removed: string[];
  /** The saved work of the removed runs. The refs outlive the logs that listed them. */
  saved: SavedWork[];
  /** Why a run was left alone. */
  kept: string[];
}

/** Removes the worktrees, task branches and logs of runs that have ended, or of one. */
export async function collectGarbage(
  path: string,
  { dryRun = false, run }: { dryRun?: boolean; run?: string } = {},
): Promise<Garbage> {
  const repository = await openRepository(path);
  const states = stateFolderOf(repository);
  const folders = run ? [(await findRun(path, run)).folder] : runFolders(repository);
  const garbage: Garbage = { removed: [], saved: [], kept: [] };
  if (folders.length === 0) return garbage;
  if (!dryRun) clearStillbornLock(states);
  const problem = dryRun && lockProblem(states);
  if (problem) throw new Refusal(problem);
  const lock = dryRun ? null : acquireLock(states, { run: null, purpose: 'gc' });
  try {
    for (const folder of folders) {
      try {
        const state = readState(folder);
        if (hasLiveJob(folder)) throw new Error('an agent is still at work. Cancel the run first.');
        // A run that succeeded has removed its own worktrees, wherever it was.
        const onlyLogs = !state || (state.outcome === 'succeeded' && state.statePath !== folder);
        if (!onlyLogs) requireInPlace(folder, state);
        const made = onlyLogs ? [] : await madeBy(repository, state);
        if (!onlyLogs && !dryRun) await remove(repository, folder, state);
        if (!dryRun) garbage.saved.push(...(state?.saved.map(savedWorkOf) ?? []));
        if (!dryRun) rmSync(folder, { recursive: true });
        garbage.removed.push(...made, folder);
      } catch (error) {
        garbage.kept.push(`Run ${basename(folder)} stays: ${messageOf(error)}`);
      }
    }
  } finally {
    lock?.release();
  }
  return garbage;
}

/** Gives up a dead holder's lock. False when there is none. A live holder is never displaced. */
export const forceUnlock = async (path: string) => removeDeadLock(await stateFolder(path));

const hasLiveJob = (folder: string) =>
  entriesOf(jobsFolder(folder)).some(
    (name) => readJob(join(jobsFolder(folder), name)).state === 'running',
  );

async function madeBy({ git }: Repository, state: RunState): Promise<string[]> {
  const branches = (await taskBranchesOf({ git, id: state.run })).filter(isUnused(state));
  return [...worktreesOf(state), ...branches.map(({ name }) => name.replace('refs/heads/', ''))];
}

async function remove(repository: Repository, folder: string, state: RunState) {
  const journal = new Journal(folder, state);
  try {
    const run = new Run(repository, folder, journal);
    await recover(run);
    await cleanUp(run, new Workspaces(run), 'all');
  } finally {
    journal.close();
  }
}
