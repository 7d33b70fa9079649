import { unique } from '../../base/collections';
import { count, listOf } from '../../base/words';
import { pathsOf } from '../../git/changes';
import { GitError, type Git } from '../../git/git';
import { isAncestor, isPushed } from '../../git/refs';
import { unmergedStages } from '../../git/replay';
import { unfinishedOperation } from '../../git/worktrees';
import { conflictFiles } from '../conflicts/files';
import { commitStoppedStep, REBASE_CONFIG } from '../conflicts/resolution';
import { hasMarkersLeft } from '../conflicts/versions';
import type { Run } from '../context/run';
import { hasLanded } from '../core/state';
import { baseConflictFolder, mergeWorktree } from '../storage/paths';
import { recordBaseConflict } from './conflict';
import { dropMerge, hasResolution, makeWorktree } from './worktree';

/** The end of a sentence that begins "The branch conflicts with its base". */
interface Stop {
  obstacle: string;
}

/**
 * Gives a commit with the work of `tip` on top of `onto`, and moves no branch. At a conflict it
 * says where, and the next call goes on from what the user has made of it.
 */
export async function catchUp(
  run: Run,
  tip: string,
  onto: string,
): Promise<{ sha: string } | Stop> {
  const { state } = run;
  const git = run.git.at(mergeWorktree(state));
  if (hasResolution(run) && state.merging?.from_sha === tip) {
    const stop = await takeResolution(run, git);
    if (stop) return stop;
  } else {
    await dropMerge(run);
    run.record({ event: 'run.merging', from_sha: tip, onto_sha: onto, index_stages: [] });
    if (!(await commandFor(run, tip, onto))) return { sha: tip };
    await makeWorktree(run, tip);
  }
  const command = await commandFor(run, await git.run(['rev-parse', 'HEAD']), onto);
  const stop = command && (await step(run, git, command, onto));
  return stop ?? { sha: await git.run(['rev-parse', 'HEAD']) };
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

async function step(run: Run, git: Git, command: string[], onto: string): Promise<Stop | null> {
  try {
    await git.run(command, { config: REBASE_CONFIG });
    return null;
  } catch (error) {
    const stop = error instanceof GitError && (await stopIfUnmerged(run, git, onto));
    if (!stop) throw error;
    return stop;
  }
}

async function stopIfUnmerged(run: Run, git: Git, onto: string): Promise<Stop | null> {
  const stages = await unmergedStages(git);
  if (stages.length === 0) return null;
  await recordBaseConflict(run, stages, onto);
  return { obstacle: ` in ${listOf(unique(pathsOf(stages)))}` };
}

/** Commits what the user has resolved, and goes on to the next conflict or to the end. */
async function takeResolution(run: Run, git: Git): Promise<Stop | null> {
  const { index_stages: logged = [], onto_sha: onto = '' } = run.state.merging ?? {};
  const open = await stopIfUnmerged(run, git, onto);
  if (open) return open;
  const operation = unfinishedOperation(run.repository, git.cwd);
  for (const file of await conflictFiles(git, baseConflictFolder(run.folder), logged)) {
    if (hasMarkersLeft(file.output, [file.base, file.landed, file.task])) {
      return { obstacle: `: ${file.path} still holds conflict markers` };
    }
    if (operation && file.dropped > 0) {
      return {
        obstacle: `: ${file.path} has neither side's edits in ${count(file.dropped, 'place')}`,
      };
    }
  }
  await git.run(['add', '--update']);
  if (operation === 'rebase') await commitStoppedStep(git);
  if (operation) return step(run, git, [operation, '--continue'], onto);
  if ((await git.ask(['diff-index', '--cached', '--quiet', 'HEAD'])) === null) {
    await git.run(['commit', '-q', '-m', `Fit the branch to ${run.state.spec.baseBranch}`]);
  }
  return null;
}
