// Validates a conflict's resolution and continues from it. The same code serves people and agents,
// and both a task's conflicts and conflicts with the base branch.
import { unique } from '../../base/collections';
import { listOf } from '../../base/words';
import { commitsBetween, pathsOf, statusOf } from '../../git/changes';
import type { Git } from '../../git/git';
import { isAncestor } from '../../git/refs';
import { unmergedStages, untilConflict, type MergeConflict } from '../../git/replay';
import type { Repository } from '../../git/repository';
import { commitTree, messagesOf, stageEntries } from '../../git/trees';
import { checkOut, isWorktree, unfinishedOperation } from '../../git/worktrees';
import type { Run } from '../context/run';
import type { IndexStage } from '../core/events';
import { taskBranch } from '../core/names';
import {
  conflictingPaths,
  problemOf,
  workOf,
  type Conflict,
  type TaskState,
  type Work,
} from '../core/task';
import { conflictFolder, ownWorktree } from '../storage/paths';
import type { StoredRun } from '../storage/runs';
import { keepCommit, saveTaskWork } from '../worktrees/save';
import { discardedSides } from './discarded-side';
import { describeDrops } from './dropped-edits';
import { conflictFiles, hasMarkersLeft } from './files';

/** A conflict, and the worktree in which it is being resolved. */
export interface ConflictSite {
  repository: Repository;
  worktree: string;
  /** The folder that holds each side's version of the files. */
  versions: string;
  conflict: Pick<Conflict, 'onto' | 'stages'>;
  /** Whether the work was built on files that may never have landed, such as a draft's. */
  hasBorrowed?: boolean;
}

export const siteOf = (
  { repository, folder, state }: StoredRun,
  task: TaskState,
  conflict: Conflict,
): ConflictSite => ({
  repository,
  worktree: ownWorktree(state, task),
  versions: conflictFolder(folder, task),
  conflict,
  hasBorrowed: task.borrowed.length > 0,
});

/**
 * The `resolution` check: why a resolution cannot be taken, or null if it can. It is the same for a
 * task and for a merge into the base. A person may choose one side, but an agent must keep both.
 */
export async function whyRejected(
  { repository, worktree, versions, conflict, hasBorrowed }: ConflictSite,
  by: 'person' | 'agent',
): Promise<string | null> {
  if (!isWorktree(repository, worktree)) return `its worktree ${worktree} is gone`;
  const git = repository.git.at(worktree);
  const open = unique(pathsOf(await unmergedStages(git)));
  if (open.length > 0) return `git add has not marked ${listOf(open)} as resolved`;
  const files = await conflictFiles(git, versions, conflict.stages);
  const marked = pathsOf(files.filter(hasMarkersLeft));
  if (by === 'agent') {
    if (marked.length > 0) return `conflict markers are left in ${listOf(marked)}`;
    // A borrowed file that the branch lacks was never deleted there, so that side has no edit to keep.
    const contested = files.filter(({ landed }) => landed !== null || !hasBorrowed);
    const discarding = pathsOf(contested.filter((file) => discardedSides(file).length > 0));
    return discarding.length > 0
      ? `the resolution discards one side's edits in ${listOf(discarding)}`
      : null;
  }
  if (marked.length > 0) return `${marked[0]} still holds conflict markers`;
  // Until a rebase or a merge begins, the files hold only one side, and are not meant to hold more.
  const isCombined =
    unfinishedOperation(repository, worktree) ?? (await isAncestor(git, conflict.onto, 'HEAD'));
  const dropping = isCombined && files.find(({ dropped }) => dropped > 0);
  return dropping ? describeDrops(dropping.path, dropping.dropped) : null;
}

/** Why a task that is held by a conflict cannot try to land again on `tip`. Null if it can. */
export async function whyUnresolved(
  stored: StoredRun,
  task: TaskState,
  tip: string,
): Promise<string | null> {
  const conflict = problemOf(task, 'conflict');
  if (!conflict) return null;
  const site = siteOf(stored, task, conflict);
  const rejection = await whyRejected(site, 'person');
  if (rejection || unfinishedOperation(site.repository, site.worktree) || tip !== conflict.onto)
    return rejection;
  const { head, dirty } = await statusOf(site.repository.git.at(site.worktree));
  const isEdited = conflictingPaths(conflict).some((path) => dirty.includes(path));
  return isEdited || head !== workOf(task)?.tip ? null : 'nothing has changed yet';
}

/** Resolves a path with one side's version. With none, that side had deleted the file. */
export async function takeSide(git: Git, path: string, side: IndexStage | undefined) {
  if (!side)
    return void (await git.run(['rm', '-q', '--force', '--ignore-unmatch', `:(literal)${path}`]));
  await stageEntries(git, [side]);
  await git.run(['checkout-index', '--force', '--index', '--', path]);
}

/** Continues the rebase or merge that has stopped in a worktree. Returns its next conflict, if any. */
export async function continueOperation(
  { repository, git: outer }: Run,
  worktree: string,
): Promise<MergeConflict | null> {
  const operation = unfinishedOperation(repository, worktree);
  if (!operation) return null;
  const git = outer.at(worktree);
  await git.run(['add', '--update']);
  // `rebase --continue` would drop the lines of the commit message that begin with `#`.
  const stopped =
    operation === 'rebase' && (await git.ask(['rev-parse', '--quiet', '--verify', 'REBASE_HEAD']));
  if (stopped && (await git.ask(['diff-index', '--cached', '--quiet', 'HEAD'])) === null) {
    await git.run(['commit', '-q', '--allow-empty-message', '--cleanup=verbatim', '-C', stopped]);
  }
  return untilConflict(git, [operation, '--continue']);
}

/**
 * The latest commit beneath HEAD that is not the task's own. It need not be on the branch: the work
 * may rest on other work that has not landed.
 */
export async function baseOfResolution({ state }: Run, git: Git, known: (string | undefined)[]) {
  let base = await git.run(['merge-base', 'HEAD', state.tipSha]);
  for (const sha of known) {
    if (sha && (await isAncestor(git, base, sha)) && (await isAncestor(git, sha, 'HEAD')))
      base = sha;
  }
  return base;
}

/** Finishes the user's rebase or merge of a task. Returns the work's new base, or the next conflict. */
export async function takeResolution(
  run: Run,
  task: TaskState,
  work: Work,
): Promise<string | MergeConflict> {
  const { id, slug } = task.task;
  const git = run.git.at(ownWorktree(run.state, task));
  const reason = `Task ${id} as it was before its conflict was resolved`;
  await keepCommit(run, work.tip, { name: slug, taskId: id, reason });
  const next = await continueOperation(run, git.cwd);
  if (next) return next;
  const base = await baseOfResolution(run, git, [work.base, problemOf(task, 'conflict')?.onto]);
  const merged = (await commitsBetween(git, base, 'HEAD')).some((c) => c.parents.length > 1);
  // A resolution made by merging lands as one commit, so that the branch stays linear.
  if (merged && base !== work.base) {
    const message = await messagesOf(git, `${work.base}..${work.tip}`);
    const squashed = await commitTree(git, {
      tree: 'HEAD^{tree}',
      parents: [base],
      message,
      authorOf: work.tip,
    });
    await git.run(['reset', '-q', '--soft', squashed]);
  }
  return base;
}

/** Saves a rejected resolution, and puts the task's worktree back to how it was at the conflict. */
export async function undoResolution(run: Run, task: TaskState, work: Work): Promise<void> {
  const { id, slug } = task.task;
  const folder = ownWorktree(run.state, task);
  await saveTaskWork(run, task, `The rejected resolution of task ${id}`);
  if (!isWorktree(run.repository, folder)) return;
  await checkOut(run.git.at(folder), work.tip, taskBranch(run.id, slug));
  await run.git.at(folder).run(['clean', '-ffdq']);
}
