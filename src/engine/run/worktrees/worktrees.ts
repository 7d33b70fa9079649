import { entryOf } from '../../base/collections';
import { logFailure } from '../../base/log';
import type { Git } from '../../git/git';
import { abortReplay } from '../../git/replay';
import { checkOut, removeWorktree, unfinishedOperation } from '../../git/worktrees';
import type { Run } from '../context/run';
import { removeContainerAt } from '../context/runner';
import type { Base } from '../core/activity';
import { landsInParallel } from '../core/landing-queue';
import type { RunState } from '../core/state';
import { hasLanded, turnOf, type TaskState } from '../core/task';
import { integrationWorktree, ownWorktree, sharedWorktree, spareWorktree } from '../storage/paths';
import { OwnWorktrees } from './own-worktrees';
import { WorktreePool } from './pool';
import { SharedWorktree } from './shared-worktree';
import type { TaskWorktree } from './task-worktree';

/**
 * Whether the task's next turn runs in the shared worktree. Continued work stays where it is. A
 * scope in the shared worktree can hold only one task's work, so a follow-up gets its own worktree
 * if another task of its workstream has unlanded work.
 */
function usesShared(state: RunState, task: TaskState): boolean {
  const { isolation, workstream } = task.task;
  if (isolation !== 'in-process') return false;
  if (turnOf(task)?.from) return task.started?.worktree_path !== ownWorktree(state, task);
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
    this.shared = new SharedWorktree(run, this.pool, (sha) => this.scratch('hooks').at(sha));
    this.reviews = new ReviewWorktrees(run, this.pool);
    // Without a dedicated merge worktree, only the steps after the last landing need one, and they
    // use a spare.
    const dedicated = run.config.concurrency.useDedicatedMergeWorktree;
    const folder = dedicated ? integrationWorktree(run.state) : spareWorktree(run.state, 'history');
    this.integration = new Integration(run, this.pool, folder);
  }

  /** Where a task's next turn is to run, and whether that worktree can be moved to a new base. */
  placeFor(task: TaskState, { queued, borrowed }: Base): { folder: string; canMove: boolean } {
    const { state, repository } = this.run;
    const needsOwn = turnOf(task)?.rebase || queued.length + borrowed.length > 0;
    if (!needsOwn && usesShared(state, task))
      return { folder: sharedWorktree(state), canMove: false };
    const folder = ownWorktree(state, task);
    // An agent that left a rebase or a merge unfinished must finish it where it is.
    return { folder, canMove: !unfinishedOperation(repository, folder) };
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

/** A worktree where commits are replayed or verified. It never holds the only copy of anything. */
export class Integration {
  private made: Promise<void> | undefined;
  /** The commit that it holds, when it is known to be clean. */
  private cleanAt: string | null = null;

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
    private readonly folder: string,
  ) {}

  /** Puts it at `sha` with nothing else in it but ignored files. */
  async at(sha: string): Promise<Git> {
    await this.make(sha);
    const git = this.run.git.at(this.folder);
    const was = this.cleanAt;
    this.cleanAt = null;
    if (was === null) {
      await abortReplay(git);
      await git.run(['clean', '-ffdq']);
    }
    if (was !== sha) await checkOut(git, sha);
    return git;
  }

  /** If `git` is in this worktree, lets the next `at` skip the cleaning. */
  markClean(git: Git, sha: string): void {
    if (git.cwd === this.folder) this.cleanAt = sha;
  }

  private make(sha: string): Promise<void> {
    return (this.made ??= removeWorktree(this.run.repository, this.folder)
      .then(() => this.pool.take(this.folder, sha))
      .then(() => void (this.cleanAt = sha)));
  }
}

/** The worktrees that reviewers read in. They hold nobody's work. */
class ReviewWorktrees {
  private readonly removals = new Map<string, Promise<void>>();

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
  ) {}

  async open(folder: string, sha: string): Promise<void> {
    await this.removals.get(folder);
    // A crash may have left one.
    await removeWorktree(this.run.repository, folder);
    await this.pool.take(folder, sha);
  }

  close(folder: string): void {
    const removal = removeWorktree(this.run.repository, folder)
      .then(() => removeContainerAt(this.run, folder))
      .catch(logFailure(`Removing ${folder}`));
    this.removals.set(folder, removal);
    this.run.inBackground(removal);
  }
}
