import type { Run } from '../context/run';
import { tasksWith, type TaskState } from '../core/state';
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

  /** Where a task has started. */
  of({ started }: TaskState): TaskWorktree {
    return started?.worktree_path === sharedWorktree(this.run.state) ? this.shared : this.own;
  }

  /** Makes, while agents work, the worktrees that landing and the next tasks will want. */
  prepareAhead(): void {
    const { state } = this.run;
    const waiting = tasksWith(state, 'pending').filter(({ task }) => task.isolation === 'worktree');
    this.pool.stock(Math.min(waiting.length, state.spec.concurrency));
    if (this.run.config.planloom.verify) this.integration.prepare();
  }

  stopPreparing(): void {
    this.pool.stock(0);
  }
}
