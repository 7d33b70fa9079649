import { unique } from '../../base/collections';
import { listOf } from '../../base/words';
import { commitsBetween, pathsOf, statusOf } from '../../git/changes';
import { GitError, type Git } from '../../git/git';
import { conflictIn, unmergedStages } from '../../git/replay';
import type { Repository } from '../../git/repository';
import { commitTree, messagesOf } from '../../git/trees';
import { isWorktree, unfinishedOperation } from '../../git/worktrees';
import type { Run } from '../context/run';
import type { RunState, TaskState } from '../core/state';
import { conflictFolder, ownWorktree } from '../storage/paths';
import { collectCommits } from '../worktrees/collect';
import { complete } from '../worktrees/complete';
import { keepCommit } from '../worktrees/save';
import { describeDrops } from './dropped-edits';
import { conflictFiles } from './files';
import { recordConflict } from './record';
import { hasMarkersLeft } from './versions';

/** The user's settings must not have a rebase of the engine's touch their stash or their branches. */
export const REBASE_CONFIG = { 'rebase.autoStash': 'false', 'rebase.updateRefs': 'false' };

/** What keeps a conflicting task from another try at landing, if anything. */
export async function obstacleTo(
  repository: Repository,
  { folder, state, featureTip }: { folder: string; state: RunState; featureTip: string },
  task: TaskState,
): Promise<string | null> {
  const { conflict, completed } = task;
  const worktree = ownWorktree(state, task);
  if (!conflict || !isWorktree(repository, worktree)) return `its worktree ${worktree} is gone`;
  const git = repository.git.at(worktree);
  const open = unique(pathsOf(await unmergedStages(git)));
  if (open.length > 0) return `git add has not marked ${listOf(open)} as resolved`;
  const files = await conflictFiles(git, conflictFolder(folder, task), conflict.index_stages);
  const marked = files.find(({ output, base, landed, task }) =>
    hasMarkersLeft(output, [base, landed, task]),
  );
  if (marked) return `${marked.path} still holds conflict markers`;
  // Before a rebase or a merge, the files are the task's own and are not meant to hold the rival's edits.
  const isCombined =
    unfinishedOperation(repository, worktree) ||
    (await git.ask(['merge-base', '--is-ancestor', conflict.onto_sha, 'HEAD'])) !== null;
  const dropping = isCombined && files.find(({ dropped }) => dropped > 0);
  if (dropping) return describeDrops(dropping.path, dropping.dropped);
  if (unfinishedOperation(repository, worktree) || featureTip !== conflict.onto_sha) return null;
  const { head, dirty } = await statusOf(git);
  const edited = dirty.some((path) => conflict.conflicting_paths.includes(path));
  return edited || head !== completed?.task_branch_tip_sha ? null : 'nothing has changed yet';
}

/** Left to `rebase --continue`, the message would lose its lines that begin with `#`. */
export async function commitStoppedStep(git: Git): Promise<void> {
  const stopped = await git.ask(['rev-parse', '--quiet', '--verify', 'REBASE_HEAD']);
  if (!stopped || (await git.ask(['diff-index', '--cached', '--quiet', 'HEAD'])) !== null) return;
  await git.run(['commit', '-q', '--allow-empty-message', '--cleanup=verbatim', '-C', stopped]);
}

/** Takes the user's rebase or merge as the task's work. A later commit may conflict in its turn. */
export async function acceptResolution(run: Run, task: TaskState): Promise<void> {
  const { conflict, completed } = task;
  if (!conflict || !completed) return;
  const { id, slug } = task.task;
  const folder = ownWorktree(run.state, task);
  const git = run.git.at(folder);
  const reason = `Task ${id} as it was before its conflict was resolved`;
  await keepCommit(run, completed.task_branch_tip_sha, { name: slug, taskId: id, reason });

  const operation = unfinishedOperation(run.repository, folder);
  if (operation) {
    await git.run(['add', '--update']);
    if (operation === 'rebase') await commitStoppedStep(git);
    try {
      await git.run([operation, '--continue']);
    } catch (error) {
      const unmerged = error instanceof GitError && (await conflictIn(git));
      if (!unmerged) throw error;
      return recordConflict(run, task, unmerged, conflict.onto_sha);
    }
  }
  await complete(run, task, { actual_cost_usd: task.attemptUSD }, async () => {
    const base = await git.run(['merge-base', 'HEAD', run.state.tipSha]);
    const merged = (await commitsBetween(git, base, 'HEAD')).some((c) => c.parents.length > 1);
    // A resolution made by merging lands as one commit, so that the branch stays linear.
    if (merged && base !== completed.base_sha) {
      const range = `${completed.base_sha}..${completed.task_branch_tip_sha}`;
      const squashed = await commitTree(git, {
        tree: 'HEAD^{tree}',
        parents: [base],
        message: await messagesOf(git, range),
        authorOf: completed.task_branch_tip_sha,
      });
      await git.run(['reset', '-q', '--soft', squashed]);
    }
    return collectCommits(run, task, { folder, base, branch: completed.task_branch_name });
  });
}
