import { Refusal } from '../../base/refusal';
import { count } from '../../base/words';
import { isAncestor, readBranch, type Ref } from '../../git/refs';
import { Stopped, TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import { freshTask } from '../core/fresh-task';
import { verify } from '../landing/verify';
import { makeIgnoredFolder, mergeWorktree } from '../storage/paths';
import { BASE_CONFLICT } from '../view/conflict';
import { keepCommit } from '../worktrees/save';
import { Worktrees } from '../worktrees/worktrees';
import { catchUp } from './catch-up';
import { advance, nameOf, requireUntouched } from './checkout';
import { copiesIn } from './copies';
import { dropMerge, hasResolution, removeMergeWorktree } from './worktree';

export interface MergeOptions {
  /** Aborting it stops `verify`, and nothing is merged. */
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
}

export interface MergeOutcome {
  /** `nothing`: the base holds the branch already. Only `merged` changes a branch or a checkout. */
  outcome: 'merged' | 'nothing' | 'conflict' | 'unverified';
  message: string;
}

interface Tips {
  base: Ref;
  branch: Ref;
}

/**
 * Brings the branch up to the base's tip and verifies the result, all in worktrees of the run's.
 * Only then do the two branches move. If either has moved meanwhile, it starts over.
 */
export async function mergeIntoBase(
  run: Run,
  { signal, onProgress }: MergeOptions,
): Promise<MergeOutcome> {
  const { state, git } = run;
  const { branch: name, baseBranch } = state.spec;
  const worktrees = new Worktrees(run);
  for (;;) {
    const tips = await readTips(run);
    const { base, branch } = tips;
    const { verified_sha: verified, from_sha: from, onto_sha: onto } = state.merging ?? {};
    if (verified && onto && from === branch.sha && (await isAncestor(git, verified, base.sha))) {
      // The process ended between the two moves.
      return conclude(run, branch, onto, verified);
    }
    if (await isAncestor(git, branch.sha, base.sha)) {
      if (verified && onto && verified === branch.sha) return conclude(run, branch, onto, verified);
      await dropMerge(run);
      return { outcome: 'nothing', message: `${baseBranch} holds all of ${name} already.` };
    }
    onProgress?.(`Bringing ${name} up to ${baseBranch}`);
    const caught = await catchUp(run, branch.sha, base.sha);
    if ('obstacle' in caught) {
      const message = `${name} conflicts with ${baseBranch}${caught.obstacle}. Nothing was merged.`;
      return { outcome: 'conflict', message };
    }
    const { sha } = caught;
    for (const ref of [base, branch]) await requireUntouched(git, ref, sha);
    const line = run.config.planloom.verify;
    if (line && sha !== base.sha) {
      onProgress?.(`Running verify: ${line}`);
      const failure = await failureOf(run, worktrees, sha, signal);
      if (failure) return { outcome: 'unverified', message: describeFailure(run, failure) };
    }
    if (signal?.aborted) throw new Stopped();
    // Under the lock for git, so that two merges never write one checkout at once.
    const outcome = await run.hookQueue(() => moveBoth(run, tips, sha));
    if (outcome) return outcome;
  }
}

async function readTips({ git, state }: Run): Promise<Tips> {
  const { baseBranch, branch: name } = state.spec;
  if (!baseBranch) {
    throw new Refusal(`The run started from a detached HEAD, so ${name} has no base branch.`);
  }
  const [base, branch] = await Promise.all([readBranch(git, baseBranch), readBranch(git, name)]);
  if (!base || !branch) throw new Refusal(`The branch ${base ? name : baseBranch} is gone.`);
  return { base, branch };
}

async function failureOf(run: Run, worktrees: Worktrees, sha: string, signal?: AbortSignal) {
  const [any] = run.state.spec.tasks;
  if (!any) return null;
  // `setup` and `verify` run as some task's jobs, so the merge stands in as one.
  const task = freshTask({ ...any, id: BASE_CONFLICT, slug: BASE_CONFLICT });
  makeIgnoredFolder(run.state.worktreesPath);
  try {
    await verify(run, { task, slot: 0, signal }, await worktrees.integration.at(sha), sha);
    return null;
  } catch (error) {
    if (error instanceof TaskFailure) return run.secrets.hide(error.message);
    throw error;
  }
}

/** The base moves first: once it has, the merge has happened. Null if either is no longer where it was. */
async function moveBoth(run: Run, was: Tips, sha: string): Promise<MergeOutcome | null> {
  const { base, branch } = await readTips(run);
  if (base.sha !== was.base.sha || branch.sha !== was.branch.sha) return null;
  await requireUntouched(run.git, branch, sha);
  run.record({
    event: 'run.merging',
    from_sha: branch.sha,
    onto_sha: base.sha,
    index_stages: run.state.merging?.index_stages ?? [],
    verified_sha: sha,
  });
  await advance(run.git, base, sha);
  return conclude(run, branch, base.sha, sha);
}

async function conclude(run: Run, branch: Ref, onto: string, sha: string): Promise<MergeOutcome> {
  const { git, state } = run;
  if (hasResolution(run)) {
    const reason = `${nameOf(branch)} as it was before its conflict with the base was resolved`;
    const before = state.merging?.from_sha ?? branch.sha;
    await keepCommit(run, before, { name: 'branch', taskId: null, reason });
  }
  await advance(git, branch, sha).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    throw new Error(
      `${state.spec.baseBranch} has the work, but ${nameOf(branch)} has not followed. ${error.message}`,
    );
  });
  await removeMergeWorktree(run, sha);
  run.record({ event: 'run.merged', onto_sha: onto, sha, commits: await copiesIn(run, sha) });
  const commits = count(
    Number(await git.run(['rev-list', '--count', `${onto}..${sha}`])),
    'commit',
  );
  return {
    outcome: 'merged',
    message: `Merged ${commits} of ${nameOf(branch)} into ${state.spec.baseBranch}.`,
  };
}

function describeFailure(run: Run, failure: string): string {
  const { branch, baseBranch } = run.state.spec;
  const kept = `Your resolution is kept in ${mergeWorktree(run.state)}: mend it there, and merge again.\n`;
  return `Nothing was merged: ${branch} does not pass on top of ${baseBranch}.\n${hasResolution(run) ? kept : ''}${failure}`;
}
