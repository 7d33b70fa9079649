import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { debug } from '../../base/log';
import { Refusal } from '../../base/refusal';
import { openRepository, type Repository } from '../../git/repository';
import { entriesOf, isFolder } from '../../git/worktrees';
import type { RunState } from '../core/state';
import { readState } from './journal';
import { lockHolder, lockProblem, removeDeadLeases, type Lease, type LockRequest } from './lock';
import { eventsFile, stateFolderOf } from './paths';

export interface StoredRun {
  repository: Repository;
  folder: string;
  state: RunState;
}

const RUN_ID = /^[0-9A-HJKMNP-TV-Z]{26}$/;

/** Newest first. A link is never taken for a run. */
export function runFolders(root: string): string[] {
  return entriesOf(root)
    .filter((name) => RUN_ID.test(name))
    .sort()
    .reverse()
    .map((name) => join(root, name))
    .filter((folder) => isFolder(folder) && existsSync(eventsFile(folder)));
}

/** Passes over a damaged log, so that one run cannot hide the others. */
export function readableState(folder: string): RunState | null {
  try {
    return readState(folder);
  } catch (error) {
    debug(`The run in ${folder} is passed over`, error);
    return null;
  }
}

/** The run with this id, or else the latest. */
export async function findRun(path: string, runId?: string): Promise<StoredRun> {
  const repository = await openRepository(path);
  let unstarted: string | undefined;
  for (const folder of runFolders(stateFolderOf(repository))) {
    if (runId !== undefined && basename(folder) !== runId.toUpperCase()) continue;
    const state = readState(folder);
    if (state) return { repository, folder, state };
    unstarted ??= folder;
  }
  if (unstarted) {
    throw new Refusal(
      `Run ${basename(unstarted)} ended before it had logged its start, so it did nothing. Run the plan again.`,
    );
  }
  throw new Refusal(
    runId === undefined
      ? `No plan has been run in ${repository.checkout}.`
      : `There is no run ${runId} in ${repository.checkout}. \`planloom runs list\` shows the runs.`,
  );
}

/** Whether some process drives the run. One that merges it does not. */
export function hasEngine(folder: string): boolean {
  const holder = lockHolder(dirname(folder), basename(folder));
  return holder !== null && holder.alive && holder.purpose !== 'merge';
}

/** Its holder died in a merge, or before its run's first event, so it has no agent to protect. */
function guardsNothing({ file, owner, alive }: Lease): boolean {
  if (!owner?.run || alive) return false;
  if (owner.purpose === 'merge') return true;
  return owner.purpose === 'run' && readState(join(dirname(file), owner.run)) === null;
}

/** Why a new run, or else `request`, would be refused once such leases are cleared. */
export const lockObstacle = (stateFolder: string, request?: LockRequest) =>
  lockProblem(stateFolder, request, guardsNothing);

export const clearUnstartedLock = (stateFolder: string) =>
  void removeDeadLeases(stateFolder, guardsNothing);
