import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { openRepository, type Repository } from '../git/repository';
import { entriesOf, isFolder } from '../git/worktrees';
import { Refusal } from '../refusal';
import { lockHolder } from '../store/lock';
import type { RunState } from './core/state';
import { readState } from './journal';
import { observe } from './observe';
import { eventsFile, stateFolderOf } from './places';
import type { RunView } from './view';

export interface StoredRun {
  repository: Repository;
  folder: string;
  state: RunState;
}

const RUN_ID = /^[0-9A-HJKMNP-TV-Z]{26}$/;

export const stateFolder = async (path: string) => stateFolderOf(await openRepository(path));

/** Newest first. A link is never taken for a run. */
export function runFolders(repository: Repository): string[] {
  const root = stateFolderOf(repository);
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
  } catch {
    return null;
  }
}

/** The run with this id, or else the latest. */
export async function findRun(path: string, runId?: string): Promise<StoredRun> {
  const repository = await openRepository(path);
  let stillborn: string | undefined;
  for (const folder of runFolders(repository)) {
    if (runId !== undefined && basename(folder) !== runId.toUpperCase()) continue;
    const state = readState(folder);
    if (state) return { repository, folder, state };
    stillborn ??= folder;
  }
  if (stillborn) {
    throw new Refusal(
      `Run ${basename(stillborn)} ended before it had logged its start, so it did nothing. Run the plan again.`,
    );
  }
  throw new Refusal(
    runId === undefined
      ? `No plan has been run in ${repository.checkout}.`
      : `There is no run ${runId} in ${repository.checkout}. \`planloom runs list\` shows the runs.`,
  );
}

export function hasEngine(folder: string): boolean {
  const holder = lockHolder(dirname(folder));
  return holder !== null && holder.alive && holder.run === basename(folder);
}

export function viewOfFolder(folder: string): RunView {
  // Asked on both sides of the reading: a run that starts or ends meanwhile has not crashed.
  const wasLive = hasEngine(folder);
  const state = readState(folder);
  if (!state) throw new Refusal(`${eventsFile(folder)} holds no event.`);
  return observe(folder, state, { live: wasLive || hasEngine(folder) });
}

export const showRun = async (path: string, runId?: string) =>
  viewOfFolder((await findRun(path, runId)).folder);

/** Newest first. `onDamaged` hears of each run whose log cannot be read. */
export async function listRuns(path: string, onDamaged?: (error: unknown) => void) {
  return runFolders(await openRepository(path)).flatMap((folder): RunView[] => {
    try {
      return [viewOfFolder(folder)];
    } catch (error) {
      onDamaged?.(error);
      return [];
    }
  });
}
