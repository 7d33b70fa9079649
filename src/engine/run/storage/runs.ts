import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { debug } from '../../base/log';
import { Refusal } from '../../base/refusal';
import { openRepository, type Repository } from '../../git/repository';
import { entriesOf, isFolder } from '../../git/worktrees';
import { readRecord } from '../../jobs/records';
import { isAlive, runsUnder } from '../../platform/process';
import type { RunSpec } from '../core/spec';
import type { RunState } from '../core/state';
import { restoreIfCleaned } from './backup';
import { readState } from './journal';
import {
  drives,
  lockHolder,
  lockProblem,
  readLeases,
  removeDeadLeases,
  type Lease,
  type LockRequest,
} from './lock';
import { eventsFile, jobsFolder, stateFolderOf } from './paths';

export interface StoredRun {
  repository: Repository;
  folder: string;
  state: RunState;
}

export const RUN_ID = /^[0-9A-HJKMNP-TV-Z]{26}$/;

/** An imported run has this in place of its config's hash, so a resume asks for approval. */
export const UNAPPROVED = 'imported';

export const isUnapproved = ({ configHash }: RunSpec) => configHash === UNAPPROVED;

export const notApproved = ({ run, outcome }: RunState) =>
  new Refusal(
    `Run ${run} was imported, and has not been approved on this machine. To see its proposal, run \`planloom ${outcome === 'succeeded' ? 'runs merge' : 'run resume'} ${run}\`.`,
  );

/** Newest first. A link is never taken for a run. */
export function runFolders(root: string): string[] {
  restoreIfCleaned(root);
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

/** Whether some process drives the run. One that merges it or cleans it up does not. */
export function hasEngine(folder: string): boolean {
  const holder = lockHolder(dirname(folder), basename(folder));
  return holder !== null && holder.alive && drives(holder.purpose);
}

/**
 * Whether the lease's holder died during a merge or a clean-up, or before its run's first event.
 * Such a lease has no agents to protect, so it can be removed.
 */
function guardsNothing({ file, owner, alive }: Lease): boolean {
  if (!owner?.run || alive) return false;
  if (!drives(owner.purpose)) return true;
  return owner.purpose === 'run' && readState(join(dirname(file), owner.run)) === null;
}

/**
 * Why `request`, by default a new run's, would be refused. Leases that guard nothing are ignored.
 */
export const lockObstacle = (stateFolder: string, request?: LockRequest) =>
  lockProblem(stateFolder, request, guardsNothing);

export const clearUnstartedLock = (stateFolder: string) =>
  void removeDeadLeases(stateFolder, guardsNothing);

/**
 * Refuses if this process belongs to a job of one of the repository's runs. An agent must not
 * answer, accept or merge its own work, or start more. Its ancestors are checked as well as its
 * environment, since some agents start their MCP servers with an empty one.
 */
export function refuseFromJob(stateFolder: string): void {
  const own = runFolders(stateFolder).find(
    (folder) => basename(folder) === process.env.PLANLOOM_RUN_ID,
  );
  const folder = own ?? runAbove(stateFolder);
  if (!folder) return;
  const message = `This process belongs to a job of run ${basename(folder)}, so it cannot start or steer a run in this repository. To ask for something, say so in the task's closing report.`;
  throw new Refusal([{ code: 'own-job', message }]);
}

/** The folder of the run that has a supervisor among this process's ancestors. */
function runAbove(stateFolder: string): string | undefined {
  const folders = readLeases(stateFolder).flatMap(({ owner }) =>
    owner?.run && owner.pid !== process.pid ? join(stateFolder, owner.run) : [],
  );
  return folders.find((folder) => {
    const supervisors = entriesOf(jobsFolder(folder))
      .map((name) => join(jobsFolder(folder), name))
      .filter((job) => isFolder(job) && !readRecord(job, 'outcome'))
      .flatMap((job) => readRecord(job, 'supervisor') ?? [])
      .filter(isAlive);
    return runsUnder(supervisors);
  });
}
