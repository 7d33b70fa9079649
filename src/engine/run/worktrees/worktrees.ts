import { entryOf } from '../../base/collections';
import type { Run } from '../context/run';
import { landsInParallel } from '../core/landing-queue';
import { hasLanded, type RunState, type TaskState } from '../core/state';
import { integrationWorktree, ownWorktree, sharedWorktree, spareWorktree } from '../storage/paths';
import { Integration } from './integration';
import { OwnWorktrees } from './own-worktrees';
import { WorktreePool } from './pool';
import { ReviewWorktrees } from './review-worktrees';
import { SharedWorktree } from './shared-worktree';
import type { TaskWorktree } from './task-worktree';

/**
 * Work goes on in the worktree that holds it. A scope in the shared one holds one task's work at a
 * time, so a follow-up beside a later task of its workstream gets a worktree of its own.
 */
function usesShared(state: RunState, task: TaskState): boolean {
  const { isolation, workstream } = task.task;
  if (isolation !== 'in-process') return false;
  if (task.carry) return task.started?.worktree_path !== ownWorktree(state, task);
  const holdsScope = (other: TaskState) =>
    other !== task &&
    other.task.workstream === workstream &&
    other.attempt > 0 &&
    !hasLanded(other);
  return ![...state.tasks.values()].some(holdsScope);
}

/** All the worktrees of one run. */
export class Worktrees {
  readonly pool: WorktreePool;
  readonly own: OwnWorktrees;
  readonly shared: SharedWorktree;
  readonly integration: Integration;
  readonly reviews: ReviewWorktrees;
  private readonly scratches = new Map<string, Integration>();

  constructor(private readonly run: Run) {
    this.pool = new WorktreePool(run);
    this.own = new OwnWorktrees(run, this.pool);
    this.shared = new SharedWorktree(run, this.pool);
    this.reviews = new ReviewWorktrees(run, this.pool);
    // Without a dedicated one, only the steps after the last landing need a worktree of their own.
    const dedicated = run.config.concurrency.useDedicatedMergeWorktree;
    const folder = dedicated ? integrationWorktree(run.state) : spareWorktree(run.state, 'history');
    this.integration = new Integration(run, this.pool, folder);
  }

  /** Where a task's next turn is to start, and from which commit. */
  startFor(task: TaskState, earlyBase?: string): { folder: string; base: string } {
    const { state } = this.run;
    const { carry, replays } = task;
    const own = ownWorktree(state, task);
    if (replays) return { folder: own, base: state.tipSha };
    const folder = usesShared(state, task) ? sharedWorktree(state) : own;
    return { folder, base: carry?.base_sha ?? earlyBase ?? state.tipSha };
  }

  /** Where `verify` runs in this slot. */
  forVerify(slot: number): Integration {
    return slot === 0 ? this.integration : this.scratch(`verify-${slot}`);
  }

  /** Where commits are cherry-picked. It must not be where another task's `verify` is running. */
  forRebase(): Integration {
    const { config } = this.run;
    return landsInParallel(config) && config.planloom.verify
      ? this.scratch('rebase')
      : this.integration;
  }

  private scratch(name: string): Integration {
    const folder = spareWorktree(this.run.state, name);
    return entryOf(this.scratches, name, () => new Integration(this.run, this.pool, folder));
  }

  /** The kind of worktree that a started task is in. */
  of({ started }: TaskState): TaskWorktree {
    return started?.worktree_path === sharedWorktree(this.run.state) ? this.shared : this.own;
  }
}
