import { existsSync } from 'node:fs';
import { ulid } from 'ulid';
import { debug } from '../../base/log';
import { hasSubmodules } from '../../git/submodules';
import { checkOut, moveWorktree, registerWorktree, removeWorktree } from '../../git/worktrees';
import type { Run } from '../context/run';
import { tasksWith } from '../core/state';
import { spareWorktree } from '../storage/paths';

/** Reuses landed tasks' worktrees, which in a large repository is far cheaper than making new ones. */
export class WorktreePool {
  /** Each gives its folder once it has been cleaned, or null if it could not be kept. */
  private readonly idle: Promise<string | null>[] = [];

  constructor(private readonly run: Run) {}

  /** Puts a clean worktree at `folder`, which must be free. */
  async take(folder: string, sha: string, branch: string | null = null): Promise<void> {
    const { repository, git } = this.run;
    const idle = existsSync(folder) ? null : await this.idle.shift();
    if (idle) await moveWorktree(repository, idle, folder);
    else await registerWorktree(repository, folder, sha);
    await checkOut(git.at(folder), sha, branch);
  }

  /**
   * Keeps a worktree for a task that has yet to start, or else removes it. `save` comes first, and
   * says whether it found work to save; such a worktree is not reused.
   */
  async giveBack(folder: string, save: () => Promise<boolean>): Promise<void> {
    const saving = save();
    // A submodule's links would not survive the move.
    if (this.idle.length < this.wanted() && !hasSubmodules(folder)) {
      const cleaning = saving
        .then((saved) => (saved ? null : this.clean(folder)))
        .catch((error: unknown) => {
          debug(`The worktree ${folder} cannot be reused`, error);
          return null;
        });
      this.idle.push(cleaning);
      if (await cleaning) return;
    }
    await saving;
    await removeWorktree(this.run.repository, folder);
  }

  private wanted(): number {
    const { state } = this.run;
    const pending = tasksWith(state, 'pending').filter(({ task }) => task.isolation === 'worktree');
    return Math.min(pending.length, state.spec.concurrency);
  }

  /** Moves it out of the task's folder first, where a user might still save a file. */
  private async clean(folder: string): Promise<string> {
    const { repository, git, state, config } = this.run;
    const idle = spareWorktree(state, ulid().slice(-6).toLowerCase());
    await moveWorktree(repository, folder, idle);
    const keep = config.planloom.worktrees.keep.map((pattern) => `--exclude=${pattern}`);
    await git.at(idle).run(['clean', '-ffdxq', ...keep]);
    return idle;
  }
}
