import type { Git } from '../../git/git';
import { isAncestor, isPushed } from '../../git/refs';
import { conflictIn, untilConflict } from '../../git/replay';
import { continueOperation, whyRejected } from '../conflicts/resolution';
import type { Run } from '../context/run';
import type { Rebased, Tips } from '../core/activity';
import type { CheckId } from '../core/checks';
import { hasLanded, type Conflict } from '../core/task';
import { baseConflictFolder, mergeWorktree } from '../storage/paths';
import { hasResolution, makeWorktree } from './worktree';

/**
 * Puts the run's work on top of its base, without moving any branch. After a conflict, the next
 * call continues from the user's resolution.
 */
export async function catchUp(
  run: Run,
  { base: onto, branch }: Tips,
  checks: CheckId[],
): Promise<Rebased | Conflict> {
  const git = run.git.at(mergeWorktree(run.state));
  const rebased = async (tip: string): Promise<Rebased> => {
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
  const conflict = command && (await untilConflict(git, command));
  return conflict ? { kind: 'conflict', onto, ...conflict } : rebased(await head());
}

/** A rebase, unless others build on these very commits. Null if `head` has caught up already. */
async function commandFor({ git, state }: Run, head: string, onto: string) {
  const { baseSha, baseBranch, branch } = state.spec;
  const shared = await git.ask(['merge-base', head, onto]);
  // What the user has since amended or dropped from the base is no work of the run's.
  const rewritten =
    !(await isAncestor(git, baseSha, onto)) && (await isAncestor(git, baseSha, head));
  const holdsBase = shared === onto;
  if (holdsBase && !rewritten) return null;
  const upstream = rewritten ? baseSha : onto;
  const commits = await git.list(['rev-list', '--parents', `${upstream}..${head}`, '--']);
  const oldest = commits.at(-1)?.split(' ')[0];
  const mustStay =
    commits.some((line) => line.split(' ').length > 2) ||
    [...state.tasks.values()].some((task) => task.attempt > 0 && !hasLanded(task)) ||
    (oldest !== undefined && (await isPushed(git, oldest)));
  if (!mustStay) return ['rebase', '--merge', '--no-autosquash', '--onto', onto, upstream];
  const message = `Merge ${baseBranch} into ${branch}`;
  return holdsBase ? null : ['merge', '--ff', '--no-verify-signatures', '-m', message, onto];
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
  const next = await continueOperation(run, git.cwd);
  if (next) return { kind: 'conflict', onto, ...next };
  // The user may have edited files after the rebase had finished, as when `verify` failed.
  await git.run(['add', '--update']);
  if ((await git.ask(['diff-index', '--cached', '--quiet', 'HEAD'])) === null) {
    await git.run(['commit', '-q', '-m', `Fit the branch to ${run.state.spec.baseBranch}`]);
  }
  return null;
}
