import { readBranch } from '../../git/refs';
import { applyWithMarkers } from '../../git/replay';
import {
  checkOut,
  isWorktree,
  removeStaleLocks,
  removeWorktree,
  unfinishedOperation,
} from '../../git/worktrees';
import type { JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { fetchFromContainer, removeContainerAt } from '../context/runner';
import { taskBranch } from '../core/names';
import type { TaskState } from '../core/state';
import { ownWorktree } from '../storage/paths';
import { collectCommits } from './collect';
import type { WorktreePool } from './pool';
import { PreparedWorktrees } from './prepared';
import { saveTaskWork } from './save';
import { checkIsolation, setUpWorktree } from './set-up';
import { startOf, type TaskWorktree } from './task-worktree';

/** A worktree and a branch for each task. */
export class OwnWorktrees implements TaskWorktree {
  readonly prepared: PreparedWorktrees;
  /** A follow-up must wait until the task's last worktree has left its folder. */
  private readonly releases = new Map<TaskState, Promise<void>>();

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
  ) {
    this.prepared = new PreparedWorktrees(run, pool);
  }

  async open(site: JobSite): Promise<void> {
    const { run } = this;
    const { task } = site;
    const { folder, base, branch } = startOf(task);
    await this.releases.get(task);
    if (await this.prepared.take(site, base, branch)) return checkIsolation(run, folder);
    const { carry, replays } = task;
    const isFirst = task.attempt === 1 && task.starts === 1;
    const goesOn = carry && isWorktree(run.repository, folder);
    if (!isFirst) removeStaleLocks(run.repository, folder, branch);
    if (goesOn && !carry.tip_sha) return checkIsolation(run, folder);

    const committed = carry && (carry.tip_sha ?? (await readBranch(run.git, branch))?.sha);
    const sha = (!replays && committed) || base;
    if (!isFirst) {
      await fetchFromContainer(run, folder);
      const reason = `What task ${task.task.id} had done before it ran again`;
      await saveTaskWork(run, task, reason, task.landedTip ?? undefined);
    }
    const git = run.git.at(folder);
    // A resolution begun by hand may have left a rebase unfinished.
    if (goesOn && !unfinishedOperation(run.repository, folder)) await checkOut(git, sha, branch);
    else {
      if (!isFirst) await removeWorktree(run.repository, folder);
      await this.pool.take(folder, sha, branch);
    }
    await setUpWorktree(run, site, sha);
    if (replays && carry?.tip_sha) await applyWithMarkers(git, carry.base_sha, carry.tip_sha);
    await checkIsolation(run, folder);
  }

  collect(task: TaskState, message?: string) {
    return collectCommits(this.run, task, startOf(task), message);
  }

  /** A completed task's worktree, made from its branch if it shared one or has lost its own. */
  async ensure(task: TaskState, tip: string): Promise<string> {
    const { run } = this;
    const folder = ownWorktree(run.state, task);
    if (isWorktree(run.repository, folder)) return folder;
    await saveTaskWork(run, task, `What was left of the worktree of task ${task.task.id}`, tip);
    await removeWorktree(run.repository, folder);
    await this.pool.take(folder, tip, taskBranch(run.id, task.task.slug));
    return folder;
  }

  /** Frees a landed task's worktree. */
  async release(task: TaskState): Promise<void> {
    const { run } = this;
    const folder = ownWorktree(run.state, task);
    if (!isWorktree(run.repository, folder)) return;
    const reason = `Changes in the worktree of task ${task.task.id} that were not part of it`;
    const landed = task.completed?.task_branch_tip_sha;
    // The pool must hear of it at once, or the next task would make a new one.
    const releasing = this.pool.giveBack(folder, async () => {
      await removeContainerAt(run, folder);
      return saveTaskWork(run, task, reason, landed);
    });
    this.releases.set(
      task,
      releasing.catch(() => undefined),
    );
    await releasing;
  }
}
