import type { Git } from '../../git/git';
import { isAncestor, isPushed } from '../../git/refs';
import { conflictIn, untilConflict, type MergeConflict } from '../../git/replay';
import { commitTree } from '../../git/trees';
import { unfinishedOperation } from '../../git/worktrees';
import { continueOperation, takeSide, whyRejected } from '../conflicts/resolution';
import type { Run } from '../context/run';
import type { Rebased, Tips } from '../core/activity';
import type { CheckId } from '../core/checks';
import { hasLanded, type Conflict } from '../core/task';
import { onlyTicks, withTicks } from '../landing/tick-plan';
import { baseConflictFolder, mergeWorktree } from '../storage/paths';
import { lastShared } from '../view/base';
import { failsOnTheWay } from '../landing/task-ends';
import { hasResolution, makeWorktree } from './worktree';

/**
 * Puts the run's work on top of its base, and ticks the landed tasks there, without moving any
 * branch. After a conflict, the next call continues from the user's resolution.
 */
export async function catchUp(
  run: Run,
  { base: onto, branch }: Tips,
  checks: CheckId[],
): Promise<Rebased | Conflict> {
  const git = run.git.at(mergeWorktree(run.state));
  const rebased = async (caughtUp: string): Promise<Rebased> => {
    const tip = await withTicks(run, caughtUp, onto);
    const commits = await run.git.list(['rev-list', '--reverse', `${onto}..${tip}`, '--']);
    return { kind: 'rebased', onto, tip, commits };
  };
  const head = () => git.run(['rev-parse', 'HEAD']);
  if (hasResolution(run)) {
    const conflict = await takeBaseResolution(run, git, checks);
    if (conflict) return conflict;
  } else if (await commandFor(run, branch, onto)) await makeWorktree(run, branch);
  else return rebased(branch);
  const command = await commandFor(run, await head(), onto);
  const conflict = command && (await pastTicks(run, git, await untilConflict(git, command)));
  if (conflict) return { kind: 'conflict', onto, ...conflict };
  if (await needsMergeCommit(run, onto)) {
    const commit = { tree: 'HEAD^{tree}', parents: [branch, onto], message: mergeMessage(run) };
    await git.run(['reset', '-q', '--soft', await commitTree(git, commit)]);
  }
  return rebased(await head());
}

/**
 * Whether a rebase has failed `verify` only at some task's commit. A merge commit has the final files
 * that passed, and leaves each task's commits as they passed too.
 */
export async function needsMergeCommit(run: Run, onto = run.state.merging?.onto_sha) {
  const from = run.state.merging?.from_sha;
  return Boolean(failsOnTheWay(run) && from && onto && !(await rewrittenFrom(run, from, onto)));
}

const mergeMessage = ({ state: { spec } }: Run) => `Merge ${spec.baseBranch} into ${spec.branch}`;

/**
 * The last commit that `head` shared with the base, if the user has since amended or dropped shared
 * commits there. A merge commit would bring those back.
 */
export async function rewrittenFrom({ git, folder, state }: Run, head: string, base: string) {
  const shared = await lastShared(git, { folder, spec: state.spec }, head, base);
  return shared && !(await isAncestor(git, shared, base)) ? shared : null;
}

/**
 * The git command that brings `head` up to date with `onto`, or null if it is already. That is a
 * rebase, unless the commits include a merge, have been pushed, or have unlanded tasks built on
 * them.
 */
async function commandFor(run: Run, head: string, onto: string) {
  const { git, state } = run;
  const rebase = ['rebase', '--merge', '--no-autosquash', '--onto', onto];
  const shared = await rewrittenFrom(run, head, onto);
  if (shared) return [...rebase, shared];
  if (await isAncestor(git, onto, head)) return null;
  const commits = await git.list(['rev-list', '--parents', `${onto}..${head}`, '--']);
  const oldest = commits.at(-1)?.split(' ')[0];
  const mustStay =
    commits.some((line) => line.split(' ').length > 2) ||
    [...state.tasks.values()].some((task) => task.attempt > 0 && !hasLanded(task)) ||
    (oldest !== undefined && (await isPushed(git, oldest)));
  return mustStay
    ? ['merge', '--ff', '--no-verify-signatures', '-m', mergeMessage(run), onto]
    : [...rebase, onto];
}

/**
 * Continues past each conflict between the run's ticks and the user's edits to the plan. The user's
 * version is taken, since it is ticked afterwards. Returns the first conflict of any other kind.
 */
async function pastTicks(run: Run, git: Git, conflict: MergeConflict | null) {
  const { planPath } = run.state.spec;
  while (conflict && planPath) {
    const stages = conflict.stages.filter(({ path }) => path === planPath);
    // A rebase applies the run's commits to the base, and a merge does the opposite.
    const isMerge = unfinishedOperation(run.repository, git.cwd) === 'merge';
    const [before, runs, users] = (isMerge ? [1, 2, 3] : [1, 3, 2]).map((wanted) =>
      stages.find(({ stage }) => stage === wanted),
    );
    if (!before || !runs || !(await onlyTicks(git, before.sha, runs.sha))) break;
    await takeSide(git, planPath, users);
    conflict = (await conflictIn(git)) ?? (await continueOperation(run, git.cwd));
  }
  return conflict;
}

/** Commits what the user has resolved, and continues to the next conflict or to the end. */
async function takeBaseResolution(run: Run, git: Git, checks: CheckId[]): Promise<Conflict | null> {
  const { index_stages: stages = [], onto_sha: onto = '' } = run.state.merging ?? {};
  const open = await conflictIn(git);
  if (open) return { kind: 'conflict', onto, ...open };
  const site = {
    repository: run.repository,
    worktree: git.cwd,
    versions: baseConflictFolder(run.folder),
    conflict: { onto, stages },
  };
  const rejection = checks.includes('resolution') && (await whyRejected(site, 'person'));
  if (rejection) return { kind: 'conflict', onto, stages, porcelain: '', rejection };
  const next = await pastTicks(run, git, await continueOperation(run, git.cwd));
  if (next) return { kind: 'conflict', onto, ...next };
  // The user may have edited files after the rebase had finished, as when `verify` failed.
  await git.run(['add', '--update']);
  if ((await git.ask(['diff-index', '--cached', '--quiet', 'HEAD'])) === null) {
    await git.run(['commit', '-q', '-m', `Fit the branch to ${run.state.spec.baseBranch}`]);
  }
  return null;
}
