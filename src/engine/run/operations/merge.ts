import { logFailure } from '../../base/log';
import { Refusal } from '../../base/refusal';
import { count, listOf } from '../../base/words';
import { ABSENT, changesBetween, pathsOf } from '../../git/changes';
import { Git } from '../../git/git';
import { branchRef, deleteRefs, isAncestor, readBranch } from '../../git/refs';
import { busyWith } from '../../git/worktrees';
import type { Run } from '../context/run';
import { removeContainers } from '../context/runner';
import type { Merge } from '../core/activity';
import { conflictingPaths } from '../core/task';
import { driveMerge } from '../driver/drive';
import { writeReport } from '../driver/real-effects';
import { whileLocked } from '../driver/take-over';
import { needsMergeCommit } from '../merging/catch-up';
import { switchTo } from '../merging/checkout';
import { dropMerge, hasResolution } from '../merging/worktree';
import { mergeWorktree } from '../storage/paths';
import { findRun, hasEngine } from '../storage/runs';
import { baseStatus } from '../view/base';
import { BASE_CONFLICT } from '../view/conflict';
import { canMerge } from '../view/next-steps';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';
import { removeIfEmpty, removeScratchWorktrees } from '../worktrees/clean-up';
import { keepCommit } from '../worktrees/save';

export interface MergeOptions {
  /** Aborting it stops `verify`, and nothing is merged. */
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
}

export interface MergeResult {
  /** `nothing` means that the base already has the branch. Only `merged` changes a branch or a checkout. */
  outcome: 'merged' | 'nothing' | 'conflict' | 'unverified';
  message: string;
  run: RunView;
}

/** Merges a finished run into the branch that it started from. After a conflict, call it again. */
export async function mergeRun(
  path: string,
  runId?: string,
  { signal, onProgress }: MergeOptions = {},
): Promise<MergeResult> {
  const stored = await findRun(path, runId);
  requireFinished(viewOfFolder(stored.folder));
  const merge = async (run: Run) => {
    // Checked again, because a follow-up may have changed the run before the lock was taken.
    requireFinished(viewOfFolder(run.folder));
    await run.includedFiles();
    const { branch, baseBranch } = run.state.spec;
    onProgress?.(`Bringing ${branch} up to ${baseBranch}`);
    run.journal.onEvent = () => {
      const activity = run.commands.get(BASE_CONFLICT);
      if (activity) onProgress?.(activity);
    };
    const earlierNotes = run.state.notes.length;
    const result = await driveMerge(run, signal)
      .then(async (end) =>
        end?.kind === 'failure' && (await needsMergeCommit(run)) ? driveMerge(run, signal) : end,
      )
      .then((end) => describeMerge(run, end))
      .finally(() => tidy(run).catch(logFailure('Cleaning up after a merge')));
    const notes = run.state.notes.slice(earlierNotes);
    return { ...result, message: [result.message, ...notes].join(' ') };
  };
  const outcome = await whileLocked(stored, merge, { purpose: 'merge' });
  return { ...outcome, run: viewOfFolder(stored.folder) };
}

async function describeMerge(run: Run, end: Merge['end']): Promise<Omit<MergeResult, 'run'>> {
  const { branch, baseBranch: base } = run.state.spec;
  if (!end) {
    const message = `${branch} has been merged into ${base} already.${await describeLeftOut(run)}`;
    return { outcome: 'nothing', message };
  }
  if (end.kind === 'conflict') {
    const where = end.rejection ? `: ${end.rejection}` : ` in ${listOf(conflictingPaths(end))}`;
    return {
      outcome: 'conflict',
      message: `${branch} conflicts with ${base}${where}. Nothing was merged.`,
    };
  }
  if (end.kind === 'failure') {
    const kept = hasResolution(run)
      ? `Your resolution is kept in ${mergeWorktree(run.state)}: fix it there, and merge again.\n`
      : '';
    const message = `Nothing was merged: ${branch} does not pass on top of ${base}.\n${kept}${run.secrets.hide(end.message)}`;
    return { outcome: 'unverified', message };
  }
  const commits = Number(await run.git.run(['rev-list', '--count', `${end.onto}..${end.tip}`]));
  return {
    outcome: 'merged',
    message: `Merged ${count(commits, 'commit')} of ${branch} into ${base}.`,
  };
}

/** Names the run's new files that the user has kept out of the base, in case that was a mistake. */
async function describeLeftOut({ git, state }: Run): Promise<string> {
  const { branch, baseBranch } = state.spec;
  const landed = new Set([...state.tasks.values()].flatMap(({ landedFiles }) => landedFiles));
  const missing = (
    await changesBetween(git, branchRef(branch), branchRef(baseBranch ?? ''))
  ).filter(({ path, mode }) => mode === ABSENT && landed.has(path));
  if (missing.length === 0) return '';
  return ` You left out or removed ${listOf(pathsOf(missing))}, which ${branch} still has.`;
}

function requireFinished(view: RunView): void {
  if (view.status === 'running') throw new Refusal(`Run ${view.run} has not ended yet.`);
  if (view.tipSha === view.spec.baseSha) throw new Refusal(`Nothing has landed on ${view.branch}.`);
  if (!canMerge(view)) {
    throw new Refusal(`Run ${view.run} has halted before its end. Resume it, then merge.`);
  }
}

/**
 * Cleans up after a merge. A conflict resolution or an unfinished move of the base branch is kept,
 * so that the next merge can continue from it.
 */
async function tidy(run: Run): Promise<void> {
  await run.backgroundDone();
  if (!hasResolution(run) && !run.state.merging?.verified_sha) await dropMerge(run);
  await removeScratchWorktrees(run);
  await removeContainers(run, 'unused');
  if (run.state.outcome === 'succeeded') removeIfEmpty(run.state);
  await writeReport(run);
}

/** Switches the user's checkout to the run's branch, keeping any uncommitted changes. */
export async function switchToBranch({ run, folder, branch, spec }: RunView): Promise<void> {
  if (hasEngine(folder)) {
    throw new Refusal(`Run ${run} is still moving ${branch}. Switch to it once the run has ended.`);
  }
  await switchTo(new Git(spec.checkout), branch);
}

/**
 * Deletes a succeeded run's branch, once its base holds all of it. A follow-up makes the branch again.
 * If the base holds only copies of its commits, as after a squash, the originals are saved.
 */
export async function deleteMergedBranch(path: string, runId?: string): Promise<RunView> {
  const stored = await findRun(path, runId);
  const remove = async (run: Run) => {
    const view = viewOfFolder(run.folder);
    const { branch, baseBranch } = view.spec;
    if (view.status !== 'succeeded')
      throw new Refusal(`Run ${view.run} has not finished, so it still needs ${branch}.`);
    const ref = await readBranch(run.git, branch);
    if (!ref) throw new Refusal(`The branch ${branch} has been deleted already.`);
    if (!baseBranch || !(await baseStatus(view)).merged)
      throw new Refusal(
        `${branch} is not merged into ${baseBranch ?? 'a base branch'}, so it stays.`,
      );
    const usedIn = ref.checkedOutIn ?? busyWith(run.repository, branch)?.folder;
    if (usedIn)
      throw new Refusal(`${branch} is in use in ${usedIn}. Switch to another branch there first.`);
    if (!(await isAncestor(run.git, ref.sha, branchRef(baseBranch)))) {
      const reason = `${branch} as it was when it was deleted`;
      await keepCommit(run, ref.sha, { name: 'branch', taskId: null, reason });
    }
    await deleteRefs(run.git, [ref]);
  };
  await whileLocked(stored, remove, { purpose: 'merge', alongside: true });
  return viewOfFolder(stored.folder);
}
