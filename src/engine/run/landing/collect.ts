import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { covers } from '../../plan/paths';
import {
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
  problemOf,
  workOf,
  type Conflict,
  type Failure,
  type TaskState,
  type Work,
} from '../core/task';
import { ownWorktree } from '../storage/paths';
import { collectCommits } from '../worktrees/collect';
import { inspect } from '../worktrees/inspect';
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

/** The conflict again, with the reason, if its resolution cannot be taken. */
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
