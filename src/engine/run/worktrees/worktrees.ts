import type { Run } from '../context/run';
import type { TaskState } from '../core/state';
import { ownWorktree, sharedWorktree } from '../storage/paths';
import { Integration } from './integration';
import { OwnWorktrees } from './own-worktrees';
import { WorktreePool } from './pool';
import { SharedWorktree } from './shared-worktree';
import type { TaskWorktree } from './task-worktree';

/** All the worktrees of one run. */
export class Worktrees {
  readonly pool: WorktreePool;
  readonly own: OwnWorktrees;
  readonly shared: SharedWorktree;
  readonly integration: Integration;

  constructor(private readonly run: Run) {
    this.pool = new WorktreePool(run);
    this.own = new OwnWorktrees(run, this.pool);
    this.shared = new SharedWorktree(run, this.pool);
    this.integration = new Integration(run, this.pool);
  }

  /** Where a task is to start, and from which commit. */
  startFor(task: TaskState): { folder: string; base: string } {
    const { state } = this.run;
    if (task.task.isolation === 'in-process') {
      return { folder: sharedWorktree(state), base: state.tipSha };
    }
    const base = task.lastFailure?.carry?.base_sha ?? state.tipSha;
    return { folder: ownWorktree(state, task), base };
  }

  /** The kind of worktree that a started task is in. */
  of({ started }: TaskState): TaskWorktree {
    return started?.worktree_path === sharedWorktree(this.run.state) ? this.shared : this.own;
  }
}
