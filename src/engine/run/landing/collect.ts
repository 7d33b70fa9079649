import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { changesBetween, type Change } from '../../git/changes';
import { overlay } from '../../git/trees';
import { isWorktree, unfinishedOperation } from '../../git/worktrees';
import { covers } from '../../plan/paths';
import {
  baseOfResolution,
  siteOf,
  takeResolution,
  undoResolution,
  whyRejected,
  whyUnresolved,
} from '../conflicts/resolution';
import { asTaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import { fetchFromContainer } from '../context/runner';
import type { CheckId } from '../core/checks';
import {
  conflictingPaths,
  problemOf,
  workOf,
  type Conflict,
  type Failure,
  type TaskState,
  type Work,
} from '../core/task';
import { ownWorktree, sharedWorktree } from '../storage/paths';
import { collectCommits } from '../worktrees/collect';
import { inspect } from '../worktrees/inspect';
import { corrections, setUpPaths } from '../worktrees/left-out';
import { landingWith } from '../worktrees/ignored-work';
import { contentOf } from '../worktrees/save';
import { inScope } from '../worktrees/shared-worktree';
import { startOf, type Collected, type Collecting } from '../worktrees/task-worktree';
import type { Worktrees } from '../worktrees/worktrees';

/** Turns what a task's worktree holds into commits: an agent's work, the user's, or a resolved conflict. */
export async function collect(
  run: Run,
  worktrees: Worktrees,
  task: TaskState,
  checks: CheckId<'collecting'>[],
  message?: string,
): Promise<Work | Failure | Conflict> {
  const [conflict, work] = [problemOf(task, 'conflict'), workOf(task)];
  const fileChecks = checks.filter((check) => check !== 'resolution');
  const how: Collecting = { message, inspect: (files) => inspect(run, task, files, fileChecks) };
  const { folder, branch } = startOf(task);
  if (task.phase.kind === 'accepted' && !conflict) await fetchFromContainer(run, folder);
  const rejected = checks.includes('resolution') && (await rejectedResolution(run, task));
  if (rejected) return rejected;
  if (conflict && work) {
    const base = await takeResolution(run, task, work);
    if (typeof base !== 'string') return { kind: 'conflict', onto: conflict.onto, ...base };
    const result = await summarize(task, () =>
      collectCommits(run, task, { folder: ownWorktree(run.state, task), base, branch }, how),
    );
    return 'kind' in result ? { ...result, carry: { base_sha: base, tip_sha: null } } : result;
  }
  return summarize(task, async () => {
    const worktree = worktrees.of(task);
    if (work && worktree === worktrees.own) await worktrees.own.ensure(task, work.tip);
    return worktree.collect(task, how);
  });
}

/**
 * The changes that `collect` would make of a task's worktree now, without changing it. Null if there
 * is no worktree to collect.
 */
export async function previewWork(run: Run, task: TaskState) {
  const { repository, git, state } = run;
  const [conflict, work] = [problemOf(task, 'conflict'), workOf(task)];
  if (!task.started) return null;
  const folder = conflict ? ownWorktree(state, task) : startOf(task).folder;
  if (!isWorktree(repository, folder)) return null;
  if (task.phase.kind === 'held' && !conflict) await fetchFromContainer(run, folder);
  const base = conflict
    ? await baseOfResolution(run, git.at(folder), [work?.base, conflict.onto])
    : startOf(task).base;

  const found = await contentOf(run, folder, base, (named) =>
    landingWith(run, { folder, base }, [task.task], named),
  );
  const leftOut = await setUpPaths(run, folder, () => Promise.resolve(found), task.task.writes);
  const entries = await corrections(run, await changesBetween(git, base, found), leftOut);
  // A rebase that has stopped at a conflict has the task's later commits still to apply.
  const stopped =
    unfinishedOperation(repository, folder) === 'rebase' &&
    (await git.at(folder).ask(['rev-parse', '--quiet', '--verify', 'REBASE_HEAD']));
  const later = stopped && work ? await changesBetween(git, stopped, work.tip) : [];
  const contested = conflict ? conflictingPaths(conflict) : [];
  entries.push(...later.filter(({ path }) => !contested.includes(path)));

  const changes = await changesBetween(git, base, await overlay(git, found, entries));
  const isOwn = ({ path }: Change) =>
    folder !== sharedWorktree(state) || inScope(state, task, path);
  return { folder, base, changes: changes.filter(isOwn) };
}

/** Returns the conflict, with the reason, if its resolution is rejected. Otherwise returns null. */
async function rejectedResolution(run: Run, task: TaskState): Promise<Conflict | null> {
  const { resolving } = task;
  const conflict = resolving?.conflict ?? problemOf(task, 'conflict');
  if (!conflict?.stages.length) return null;
  // An agent's resolution is judged as an agent's even if a person accepts it, as with `--keep-partial`.
  const rejection = resolving
    ? await whyRejected(siteOf(run, task, conflict), 'agent')
    : await whyUnresolved(run, task, run.state.tipSha);
  if (rejection && resolving) await undoResolution(run, task, resolving.work);
  return rejection ? { ...conflict, rejection } : null;
}

async function summarize(
  { task }: TaskState,
  collecting: () => Promise<Collected>,
): Promise<Work | Failure> {
  try {
    const { folder, base, tip, commits, changed } = await collecting();
    const isMissing = (path: string) =>
      !changed.some((file) => covers(path, file)) && !existsSync(join(folder, path));
    return {
      ...{ base, tip, changed },
      commits: commits.map(({ sha }) => sha),
      hasMerges: commits.some(({ parents }) => parents.length > 1),
      missing: task.creates.filter(isMissing),
    };
  } catch (error) {
    return asTaskFailure(error, 'other').failure;
  }
}
