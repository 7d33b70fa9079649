import { changesBetween, commitsBetween, pathsOf } from '../../git/changes';
import { abortReplay, commitsSince, replay, type MergeConflict } from '../../git/replay';
import { needsNoMerging, transplant } from '../../git/transplant';
import { inLandingWorktree, type Landing } from './landing-worktree';

/** Gives the task's commits on top of `onto`, or else the conflict that keeps them from it. */
export async function rebase(landing: Landing, onto: string): Promise<string[] | MergeConflict> {
  const { commit_shas, base_sha, has_merges } = landing.completed;
  if (commit_shas.length === 0 || (base_sha === onto && !has_merges)) return commit_shas;
  return (await copyWithoutMerging(landing, onto)) ?? cherryPick(landing, onto);
}

/** Most tasks touch nothing that landed while they ran, and so need no worktree. Null for the rest. */
async function copyWithoutMerging({ run, completed }: Landing, onto: string) {
  if (completed.has_merges) return null;
  const [landedSince, commits] = await Promise.all([
    changesBetween(run.git, completed.base_sha, onto),
    commitsBetween(run.git, completed.base_sha, completed.task_branch_tip_sha),
  ]);
  return needsNoMerging(landedSince, commits) ? transplant(run.repository, onto, commits) : null;
}

function cherryPick(landing: Landing, onto: string): Promise<string[] | MergeConflict> {
  const integration = landing.worktrees.forRebase();
  return inLandingWorktree(landing, integration, onto, async (git) => {
    const unmerged = await replay(git, landing.completed.commit_shas);
    if (!unmerged) {
      const commits = await commitsSince(git, onto);
      integration.markClean(git, commits.at(-1) ?? onto);
      return commits;
    }
    await abortReplay(git);
    return (await hasSameResult(landing, onto)) ? [] : unmerged;
  });
}

/** Whether `onto` has every file as the task left it. Then a conflict on the way does not matter. */
async function hasSameResult({ run, completed }: Landing, onto: string): Promise<boolean> {
  const differing = new Set(
    pathsOf(await changesBetween(run.git, onto, completed.task_branch_tip_sha)),
  );
  return !completed.changed_files.some((path) => differing.has(path));
}
