// Rebases and checks the work in the landing queue.
import { listOf } from '../../base/words';
import { changesBetween, commitsBetween, pathsOf } from '../../git/changes';
import type { Git } from '../../git/git';
import { abortReplay, commitsSince, replay, type MergeConflict } from '../../git/replay';
import { needsNoMerging, transplant } from '../../git/transplant';
import { checkOut, removeStaleLocks } from '../../git/worktrees';
import { Stopped, TaskFailure } from '../context/failure';
import { runCommand, type JobSite } from '../context/jobs';
import { leadingOut, workspaceLinks } from '../context/linked-source';
import type { Run } from '../context/run';
import type { Action, Rebased } from '../core/activity';
import { taskBranch } from '../core/names';
import { firstSlots, usesContainers } from '../core/spec';
import { workOf, type Conflict, type Failure, type TaskState, type Work } from '../core/task';
import { verifyMerge } from './task-ends';
import { BASE_CONFLICT } from '../view/conflict';
import { saveTaskWork } from '../worktrees/save';
import { renewSetUp } from '../worktrees/set-up';
import type { Integration, Worktrees } from '../worktrees/worktrees';
import { findClash } from './clashes';

/** Puts a task's commits on top of `onto`, or returns the conflict that prevents it. */
export async function rebaseTask(
  run: Run,
  worktrees: Worktrees,
  task: TaskState,
  onto: string,
): Promise<Rebased | Conflict> {
  const work = finishedWork(task);
  const needsNothing = work.commits.length === 0 || (work.base === onto && !work.hasMerges);
  const result = needsNothing
    ? work.commits
    : ((await copyWithoutMerging(run, work, onto)) ??
      (await cherryPick(run, worktrees, task, work, onto)));
  return Array.isArray(result)
    ? { kind: 'rebased', onto, tip: result.at(-1) ?? onto, commits: result }
    : { kind: 'conflict', onto, ...result };
}

/** A review or a command can send the task back at any moment, which ends its rebase or its check. */
function finishedWork(task: TaskState): Work {
  const work = workOf(task);
  if (!work) throw new Stopped();
  return work;
}

/**
 * Copies the task's commits to `onto` without a worktree. That works for most tasks, whose files
 * nothing has changed since their base. Returns null for the others.
 */
async function copyWithoutMerging(run: Run, { base, tip, hasMerges }: Work, onto: string) {
  if (hasMerges) return null;
  const [landedSince, commits] = await Promise.all([
    changesBetween(run.git, base, onto),
    commitsBetween(run.git, base, tip),
  ]);
  return needsNoMerging(landedSince, commits) ? transplant(run.repository, onto, commits) : null;
}

function cherryPick(
  run: Run,
  worktrees: Worktrees,
  task: TaskState,
  work: Work,
  onto: string,
): Promise<string[] | MergeConflict> {
  const integration = worktrees.forRebase();
  return inCleanWorktree(run, worktrees, task, integration, onto, async (git) => {
    const conflict = await replay(git, work.commits);
    if (!conflict) {
      const commits = await commitsSince(git, onto);
      integration.markClean(git, commits.at(-1) ?? onto);
      return commits;
    }
    await abortReplay(git);
    // If `onto` already has every file as the task left it, a conflict on the way does not matter.
    const differing = new Set(pathsOf(await changesBetween(run.git, onto, work.tip)));
    return work.changed.some((path) => differing.has(path)) ? conflict : [];
  });
}

const BASE: JobSite['owner'] = { id: BASE_CONFLICT, slug: BASE_CONFLICT, writes: [] };

/** Runs one check on the commit that a branch would move to. Returns null if it passes. */
export async function runCheck(
  run: Run,
  worktrees: Worktrees,
  { candidate: { tasks, stage, judgedBy }, check, sha, slot }: Action & { kind: 'check' },
  signal: AbortSignal,
): Promise<Failure | null> {
  if (check === 'clash') {
    const message = 'rebased' in stage && (await findClash(run.git, stage.rebased.onto, sha));
    return message ? { kind: 'failure', type: 'other', message } : null;
  }
  const task = tasks.at(-1) ?? null;
  const checkAt = (commit: string) =>
    inCleanWorktree(run, worktrees, task, worktrees.forVerify(slot), commit, async ({ cwd }) => {
      const site = {
        owner: task?.task ?? BASE,
        slot: firstSlots(run.state.spec).verify + slot,
        cwd,
        signal,
      };
      await renewSetUp(run, site, commit);
      if (!usesContainers(run.config)) requireOwnPackages(run, cwd);
      if (check === 'verify') return runCommand(run, 'verify', site);
      for (const line of judgedBy.own) await runCommand(run, 'check', site, line);
    });
  const merged = !task && run.state.merging && 'rebased' in stage && stage.rebased;
  try {
    await (merged && merged.tip === sha ? verifyMerge(run, merged, checkAt) : checkAt(sha));
    return null;
  } catch (error) {
    if (error instanceof TaskFailure) return error.failure;
    throw error;
  }
}

function requireOwnPackages({ state }: Run, folder: string): void {
  const links = leadingOut(workspaceLinks(state.spec.checkout), folder);
  if (links.length === 0) return;
  throw new TaskFailure(
    'setup_failed',
    `Through ${listOf(links.map(({ through }) => through))}, verify would test your checkout's source in place of the task's. Have planloom.setup install the packages, and not link to your node_modules.`,
  );
}

/**
 * Calls `use` in a clean worktree at `sha`. That is `integration` or, with
 * `useDedicatedMergeWorktree` off, the task's own, which goes back to its branch afterwards.
 */
async function inCleanWorktree<T>(
  run: Run,
  worktrees: Worktrees,
  task: TaskState | null,
  integration: Integration,
  sha: string,
  use: (git: Git) => Promise<T>,
): Promise<T> {
  if (!task || run.config.concurrency.useDedicatedMergeWorktree)
    return use(await integration.at(sha));
  const { tip } = finishedWork(task);
  const git = run.git.at(await worktrees.own.ensure(task, tip));
  const reason = `Changes in the worktree of task ${task.task.id} that were not part of it`;
  removeStaleLocks(run.repository, git.cwd);
  if (await saveTaskWork(run, task, reason, tip)) await git.run(['clean', '-ffdq']);
  await abortReplay(git);
  try {
    await checkOut(git, sha);
    return await use(git);
  } finally {
    await checkOut(git, tip, taskBranch(run.id, task.task.slug));
    await git.run(['clean', '-ffdq']);
  }
}
