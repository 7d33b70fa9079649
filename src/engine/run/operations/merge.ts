import { writeFileSync } from 'node:fs';
import { logFailure } from '../../base/log';
import { Refusal } from '../../base/refusal';
import { Git } from '../../git/git';
import { Stopped } from '../context/failure';
import type { Run } from '../context/run';
import { removeContainers } from '../context/runner';
import { takeOver } from '../driver/take-over';
import { switchTo } from '../merging/checkout';
import { mergeIntoBase, type MergeOptions, type MergeOutcome } from '../merging/merge';
import { dropMerge, hasResolution } from '../merging/worktree';
import type { Lock } from '../storage/lock';
import { reportFile } from '../storage/paths';
import { findRun, hasEngine } from '../storage/runs';
import { baseStatus, canMerge } from '../view/next-steps';
import { renderReport } from '../view/report';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';
import { removeIfEmpty, removeScratchWorktrees } from '../worktrees/clean-up';

export { baseStatus };

export interface MergeResult extends MergeOutcome {
  run: RunView;
}

/** Merges a finished run into the branch that it started from. After a conflict, call it again. */
export async function mergeRun(
  path: string,
  runId?: string,
  options: MergeOptions = {},
): Promise<MergeResult> {
  const stored = await findRun(path, runId);
  requireFinished(viewOfFolder(stored.folder));
  const merge = async (run: Run, lock: Lock) => {
    // A follow-up may have come and gone before the lock was taken.
    requireFinished(viewOfFolder(run.folder));
    await run.includedFiles();
    const result = await mergeIntoBase(run, options)
      .catch((error: unknown) => {
        throw error instanceof Stopped ? new Refusal('Cancelled. Nothing was merged.') : error;
      })
      .finally(() => tidy(run).catch(logFailure('Cleaning up after a merge')));
    run.journal.close();
    lock.release();
    return result;
  };
  const outcome = await takeOver(stored, merge, { purpose: 'merge' });
  return { ...outcome, run: viewOfFolder(stored.folder) };
}

function requireFinished(view: RunView): void {
  if (view.status === 'running') throw new Refusal(`Run ${view.run} has not ended yet.`);
  if (view.tipSha === view.spec.baseSha) throw new Refusal(`Nothing has landed on ${view.branch}.`);
  if (!canMerge(view)) {
    throw new Refusal(`Run ${view.run} has halted before its end. Resume it, then merge.`);
  }
}

/** Leaves only what the next merge goes on from: a resolution, or a move that has begun. */
async function tidy(run: Run): Promise<void> {
  await run.backgroundDone();
  if (!hasResolution(run) && !run.state.merging?.verified_sha) await dropMerge(run);
  await removeScratchWorktrees(run);
  await removeContainers(run, 'unused');
  if (run.state.outcome === 'succeeded') removeIfEmpty(run.state);
  const view = viewOfFolder(run.folder);
  writeFileSync(reportFile(run.folder), renderReport(view, await baseStatus(view)));
}

/** Puts the checkout that the run started from on its branch. Uncommitted work comes along. */
export async function switchToBranch({ run, folder, branch, spec }: RunView): Promise<void> {
  if (hasEngine(folder)) {
    throw new Refusal(`Run ${run} is still moving ${branch}. Switch to it once the run has ended.`);
  }
  await switchTo(new Git(spec.checkout), branch);
}
