import { existsSync, realpathSync } from 'node:fs';
import { Git } from '../../git/git';
import { readBranch } from '../../git/refs';
import { openRepository } from '../../git/repository';
import { findRoot } from '../../plan/disk/context';
import { readPlanFile } from '../../plan/disk/plan-file';
import { parsePlan } from '../../plan/parse';
import { idsIn } from '../../plan/tick';
import { hashOf } from '../core/names';
import { tasksWith } from '../core/state';
import { stateFolderOf, storedPlan } from '../storage/paths';
import { findRun, readableState, runFolders } from '../storage/runs';
import { baseStatus } from '../view/base';
import { canMerge } from '../view/next-steps';
import { planIdOf } from '../view/plan-edits';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

const RECENT_RUNS = 20;

export const stateFolder = async (path: string) => stateFolderOf(await openRepository(path));

export const showRun = async (path: string, runId?: string) =>
  viewOfFolder((await findRun(path, runId)).folder);

/** Lists runs, newest first. `onDamaged` is called for each run whose log cannot be read. */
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

async function latestRunOf(planFile: string): Promise<RunView | null> {
  if (!existsSync(planFile) || !findRoot(planFile)) return null;
  const file = realpathSync.native(planFile);
  const folder = runFolders(await stateFolder(file))
    .slice(0, RECENT_RUNS)
    .find((candidate) => readableState(candidate)?.spec.planFile === file);
  return folder ? viewOfFolder(folder) : null;
}

/**
 * Returns the plan's latest run if it has halted. Resuming that run avoids paying for its work
 * again.
 */
export async function haltedRunOf(planFile: string): Promise<RunView | null> {
  const view = await latestRunOf(planFile);
  return view?.status === 'halted' ? view : null;
}

/**
 * Returns the plan's latest run if it has succeeded but is not merged, so that its tasks are not
 * yet ticked in the plan.
 */
export async function unmergedRunOf(planFile: string): Promise<RunView | null> {
  const view = await latestRunOf(planFile);
  return view && (await awaitsMerge(view)) ? view : null;
}

/**
 * Whether the run still has to be merged. It does not if the user has deleted its branch, or has
 * checked the branch out.
 */
async function awaitsMerge(view: RunView): Promise<boolean> {
  if (view.status !== 'succeeded' || !canMerge(view)) return false;
  const { checkout, planFile } = view.spec;
  const ref = await readBranch(new Git(checkout), view.branch);
  if (!ref || ref.checkedOutIn === checkout || (await baseStatus(view)).merged) return false;
  const [text, state] = [readPlanFile(planFile), readableState(view.folder)];
  if (!state || hashOf(text) === state.spec.planHash) return true;
  // The file may have been reused for another plan, or its tasks ticked since.
  const open = new Set(parsePlan(text).tasks.flatMap(({ id, done }) => (done ? [] : id)));
  const ids = idsIn(text, storedPlan(view.folder, state));
  return tasksWith(state, 'merged').some((task) => open.has(ids.get(planIdOf(task)) ?? ''));
}
