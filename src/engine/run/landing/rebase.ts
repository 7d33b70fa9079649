import { changesBetween, commitsBetween, pathsOf } from '../../git/changes';
import { abortReplay, commitsSince, replay } from '../../git/replay';
import { needsNoMerging, transplant } from '../../git/transplant';
import { recordConflict } from '../conflicts/record';
import { inLandingWorktree, type Landing } from './landing-worktree';

/** Gives the task's commits on top of `onto`. At a conflict it records that, and gives null. */
export async function rebase(landing: Landing, onto: string): Promise<string[] | null> {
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

function cherryPick(landing: Landing, onto: string): Promise<string[] | null> {
  const { run, worktrees, task, completed } = landing;
  return inLandingWorktree(landing, onto, async (git) => {
    const unmerged = await replay(git, completed.commit_shas);
    if (!unmerged) {
      const commits = await commitsSince(git, onto);
      worktrees.integration.markClean(git, commits.at(-1) ?? onto);
      return commits;
    }
    if (await hasSameResult(landing, onto)) return [];
    await worktrees.own.ensure(task, completed.task_branch_tip_sha);
    await recordConflict(run, task, unmerged, onto);
    await abortReplay(git);
    return null;
  });
}

/** Whether `onto` has every file as the task left it. Then a conflict on the way does not matter. */
async function hasSameResult({ run, completed }: Landing, onto: string): Promise<boolean> {
  const differing = new Set(
    pathsOf(await changesBetween(run.git, onto, completed.task_branch_tip_sha)),
  );
  return !completed.changed_files.some((path) => differing.has(path));
}
