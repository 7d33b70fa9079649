import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { ulid } from 'ulid';
import { debug, logFailure } from '../../base/log';
import { gitOnDisk } from '../../git/snapshot';
import { hasSubmodules } from '../../git/submodules';
import {
  adminFolderOf,
  checkOut,
  deleteUntracked,
  entriesOf,
  moveWorktree,
  registerWorktree,
  removeWorktree,
} from '../../git/worktrees';
import { hasHiddenLeftovers, isOccupied } from '../../platform/disk';
import type { Run } from '../context/run';
import { tasksWith } from '../core/state';
import { spareWorktree } from '../storage/paths';
import { forgetSetUp } from './left-out';

/** What ordinary work leaves in a worktree's git folder. Anything else would affect the next task. */
const HARMLESS =
  /^(HEAD|ORIG_HEAD|FETCH_HEAD|AUTO_MERGE|COMMIT_EDITMSG|commondir|gitdir|index|sharedindex\..*|logs|refs|reftable|git-crypt)$/;

/** If a new worktree takes less than this, waiting for a used one gains nothing. */
const WORTH_WAITING_MS = 300;
/**
 * How long to wait for a used worktree if `worktrees.keep` is set, since its kept files can make
 * `setup` much faster.
 */
const WAIT_FOR_KEPT_MS = 30_000;
/** How often a wait is reconsidered, since a landing that ends in a conflict frees no worktree. */
const RECHECK_MS = 100;

/** Reuses landed tasks' worktrees, which in a large repository is far cheaper than making new ones. */
export class WorktreePool {
  private readonly idle: string[] = [];
  /** How many worktrees are being cleaned for `idle`. */
  private cleaning = 0;
  /** Wakes each `take` that waits for a worktree. */
  private readonly waiting = new Set<() => void>();
  /** How long the last new worktree took. */
  private makingMs = 0;

  constructor(private readonly run: Run) {}

  /** Puts a clean worktree at `folder`, which must be free. */
  async take(folder: string, sha: string, branch: string | null = null): Promise<void> {
    const { repository } = this.run;
    const fill = () => checkOut(gitOnDisk(repository, folder), sha, branch);
    const idle = existsSync(folder) ? undefined : await this.nextIdle();
    if (idle) {
      try {
        await moveWorktree(repository, idle, folder);
        return void (await fill());
      } catch (error) {
        // Windows refuses to rename a folder while a scanner or an editor has a file in it open.
        debug(`The worktree ${idle} cannot be reused`, error);
        await removeWorktree(repository, folder);
      }
    }
    const start = performance.now();
    await registerWorktree(repository, folder, sha);
    await fill();
    this.makingMs = performance.now() - start;
  }

  /**
   * Keeps a worktree for a task that has yet to start, or else removes it. `save` comes first, and
   * says whether it found work to save; such a worktree is not reused.
   */
  async giveBack(folder: string, save: () => Promise<boolean>): Promise<void> {
    // A submodule's links would not survive the move.
    const wanted = this.idle.length + this.cleaning < this.wanted() && !hasSubmodules(folder);
    let left: string | undefined = folder;
    if (wanted) this.cleaning++;
    try {
      if (!(await save()) && wanted) left = await this.makeIdle(folder);
    } finally {
      if (wanted) this.cleaning--;
      for (const wake of this.waiting) wake();
    }
    if (left) await removeWorktree(this.run.repository, left);
  }

  /** Waits for a landing task's worktree, but no longer than a new one would take. */
  private async nextIdle(): Promise<string | undefined> {
    const keeps = this.run.config.planloom.worktrees.keep.length > 0;
    const patience = this.makingMs < WORTH_WAITING_MS ? 0 : this.makingMs;
    const until = performance.now() + (keeps ? Math.max(patience, WAIT_FOR_KEPT_MS) : patience);
    while (this.idle.length === 0 && performance.now() < until) {
      if (this.coming() <= this.waiting.size) break;
      await new Promise<void>((resolve) => {
        const wake = () => {
          clearTimeout(timer);
          this.waiting.delete(wake);
          resolve();
        };
        const timer = setTimeout(wake, RECHECK_MS);
        this.waiting.add(wake);
      });
    }
    return this.idle.shift();
  }

  /**
   * How many worktrees will soon be free. Those whose tasks must first pass `verify` do not count.
   */
  private coming(): number {
    const { state, config } = this.run;
    const landing = config.planloom.verify ? [] : tasksWith(state, 'completed');
    return this.cleaning + landing.filter(({ task }) => task.isolation === 'worktree').length;
  }

  private wanted(): number {
    const { state } = this.run;
    const pending = tasksWith(state, 'pending').filter(({ task }) => task.isolation === 'worktree');
    return Math.min(pending.length + this.waiting.size, state.spec.concurrency);
  }

  /**
   * Cleans a worktree and adds it to `idle`. If it cannot be reused, returns its current path, for
   * the caller to remove.
   */
  private async makeIdle(folder: string): Promise<string | undefined> {
    const { repository, git, state, config } = this.run;
    const { keep } = config.planloom.worktrees;
    forgetSetUp(this.run, folder);
    const admin = adminFolderOf(repository, folder);
    if (!admin || !entriesOf(admin).every((name) => HARMLESS.test(name))) return folder;
    const spare = spareWorktree(state, ulid().slice(-6).toLowerCase());
    let now = folder;
    try {
      // It leaves the task's path first, so that nobody can enter it or save a file there later.
      await moveWorktree(repository, folder, spare);
      now = spare;
      if (await isOccupied(spare)) return spare;
      await deleteUntracked(git.at(spare), keep);
      if (
        await hasHiddenLeftovers(
          spare,
          keep.map((pattern) => basename(pattern)),
        )
      )
        return spare;
      this.idle.push(spare);
    } catch (error) {
      logFailure(`Cleaning ${folder} for reuse`)(error);
      return now;
    }
  }
}
