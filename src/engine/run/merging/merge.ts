import { groupBy } from '../../base/collections';
import { Refusal } from '../../base/refusal';
import { isAncestor, readBranch, type Ref } from '../../git/refs';
import type { Run } from '../context/run';
import type { Rebased, Tips } from '../core/activity';
import type { CheckId } from '../core/checks';
import type { Conflict } from '../core/task';
import { makeIgnoredFolder } from '../storage/paths';
import { isMerged } from '../view/base';
import { keepCommit } from '../worktrees/save';
import { catchUp, rewrittenFrom } from './catch-up';
import { advance, nameOf, requireUntouched } from './checkout';
import { dropMerge, hasResolution, removeMergeWorktree } from './worktree';

// Reads and moves the two branches of a merge. `core/landing-queue.ts` decides when.

async function readRefs({ git, state }: Run) {
  const { baseBranch, branch: name } = state.spec;
  if (!baseBranch)
    throw new Refusal(`The run started from a detached HEAD, so ${name} has no base branch.`);
  const [base, branch] = await Promise.all([readBranch(git, baseBranch), readBranch(git, name)]);
  if (!base || !branch) throw new Refusal(`The branch ${base ? name : baseBranch} is gone.`);
  return { base, branch };
}

/** Reads both branches, and drops an earlier attempt at the merge if it cannot be continued. */
export async function readTips(run: Run): Promise<Tips> {
  const { base, branch } = await readRefs(run);
  const { spec } = run.state;
  const { from_sha: from, verified_sha: verified } = run.state.merging ?? {};
  const hasBranch = await isMerged(run.git, { folder: run.folder, spec }, branch.sha, base.sha);
  const isHalfMoved =
    verified !== undefined &&
    [from, verified].includes(branch.sha) &&
    (await isAncestor(run.git, verified, base.sha));
  if (!isHalfMoved && (hasBranch || from !== branch.sha || !hasResolution(run)))
    await dropMerge(run);
  return { base: base.sha, branch: branch.sha, hasBranch, isHalfMoved };
}

/** Like `catchUp`, but refuses at once if the result would touch uncommitted work in a checkout. */
export async function rebaseOnBase(
  run: Run,
  tips: Tips,
  checks: CheckId[],
): Promise<Rebased | Conflict> {
  makeIgnoredFolder(run.state.worktreesPath);
  const result = await catchUp(run, tips, checks);
  if (result.kind === 'conflict') return result;
  for (const ref of Object.values(await readRefs(run)))
    await requireUntouched(run, ref, result.tip);
  return result;
}

/**
 * Calls `announce`, and then moves the base and the feature branch to `tip`. Returns what each
 * task's commits have become, or null if either branch has moved since it was read.
 */
export const moveBoth = (run: Run, was: Tips, tip: string, announce: () => void) =>
  // The lock for git keeps two merges from writing one checkout at once.
  run.hookQueue(async () => {
    const { state } = run;
    const { base, branch } = await readRefs(run);
    if (base.sha !== was.base || branch.sha !== was.branch) return null;
    if (!was.isHalfMoved) {
      await requireUntouched(run, branch, tip);
      await saveIfLeftBehind(run, branch, base);
      announce();
      // The base moves first. Once it has, the merge has happened.
      await advance(run, base, tip);
    }
    if (hasResolution(run)) {
      const reason = `${nameOf(branch)} as it was before its conflict with the base was resolved`;
      await keepCommit(run, state.merging?.from_sha ?? branch.sha, {
        name: 'branch',
        taskId: null,
        reason,
      });
    }
    await advance(run, branch, tip).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      throw new Error(
        `${state.spec.baseBranch} has the work, but ${nameOf(branch)} has not followed. ${error.message}`,
      );
    });
    await removeMergeWorktree(run, tip);
    return copiesIn(run, tip);
  });

/**
 * Saves the branch's tip if the base was rewritten, since the branch may have the only copy of the
 * work that the user removed.
 */
async function saveIfLeftBehind(run: Run, branch: Ref, base: Ref): Promise<void> {
  const shared = await rewrittenFrom(run, branch.sha, base.sha);
  if (!shared || shared === run.state.forkSha) return;
  const reason = `${nameOf(branch)} as it was before it followed the rewritten ${nameOf(base)}`;
  await keepCommit(run, branch.sha, { name: 'branch', taskId: null, reason });
}

/**
 * Finds each task's rebased commits in `tip` by their author, time and subject, which a rebase
 * keeps.
 */
async function copiesIn({ git, state }: Run, tip: string) {
  const commitsUpTo = async (sha: string) => {
    const range = `${state.spec.baseSha}..${sha}`;
    const lines = await git.list(['log', '--reverse', '--format=%H %ae %at %s', range, '--']);
    return lines.map((line) => ({ sha: line.split(' ')[0] ?? '', key: line.replace(/^\S+/, '') }));
  };
  const [before, after] = await Promise.all([commitsUpTo(state.tipSha), commitsUpTo(tip)]);
  const alike = groupBy(after, ({ key }) => key);
  const copies = new Map(before.map(({ sha, key }) => [sha, alike.get(key)?.shift()?.sha]));
  return [...state.tasks.values()].flatMap(({ task, landed }) => {
    const now = landed.flatMap((sha) => copies.get(sha) ?? []);
    return now.join() === landed.join() ? [] : { task_id: task.id, old: landed, new: now };
  });
}
