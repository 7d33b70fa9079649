import { openRepository } from '../../git/repository';
import { stateFolderOf } from '../storage/paths';
import { findRun, runFolders } from '../storage/runs';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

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
