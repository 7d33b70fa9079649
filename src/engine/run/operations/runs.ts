import { existsSync, realpathSync } from 'node:fs';
import { openRepository } from '../../git/repository';
import { findRoot } from '../../plan/disk/context';
import { stateFolderOf } from '../storage/paths';
import { readableState, findRun, runFolders } from '../storage/runs';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

const RECENT_RUNS = 20;

export const stateFolder = async (path: string) => stateFolderOf(await openRepository(path));

export const showRun = async (path: string, runId?: string) =>
  viewOfFolder((await findRun(path, runId)).folder);

/** Newest first. `onDamaged` hears of each run whose log cannot be read. */
export async function listRuns(path: string, onDamaged?: (error: unknown) => void) {
  return runFolders(await stateFolder(path)).flatMap((folder): RunView[] => {
    try {
      return [viewOfFolder(folder)];
    } catch (error) {
      onDamaged?.(error);
      return [];
    }
  });
}

/** The latest run of this plan, if it has halted: a resume would not pay for its work twice. */
export async function haltedRunOf(planFile: string): Promise<RunView | null> {
  if (!existsSync(planFile) || !findRoot(planFile)) return null;
  const file = realpathSync.native(planFile);
  for (const folder of runFolders(await stateFolder(file)).slice(0, RECENT_RUNS)) {
    if (readableState(folder)?.spec.planFile !== file) continue;
    const view = viewOfFolder(folder);
    return view.status === 'halted' ? view : null;
  }
  return null;
}
