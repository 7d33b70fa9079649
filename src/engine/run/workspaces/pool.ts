import { ulid } from 'ulid';
import { hasSubmodules } from '../../git/submodules';
import { checkOut, moveWorktree, registerWorktree, removeWorktree } from '../../git/worktrees';
import { spareWorktree } from '../places';
import type { Run } from '../run';

/** Hands out clean worktrees. Reusing one costs a small part of a new checkout. */
export class WorktreePool {
  /** Each gives its folder once it is clean, or null if that failed. */
  private readonly spares: Promise<string | null>[] = [];
  private wanted = 0;
  private stocking = false;

  constructor(private readonly run: Run) {}

  /** Puts a worktree at `folder`, which must be free. */
  async take(folder: string, sha: string, branch: string | null = null): Promise<void> {
    const { repository, git } = this.run;
    const spare = await this.spares.shift();
    if (spare) await moveWorktree(repository, spare, folder);
    else await registerWorktree(repository, folder, sha);
    await checkOut(git.at(folder), sha, branch);
  }

  /** Takes back a worktree whose content is safe in a ref. */
  async giveBack(folder: string): Promise<void> {
    const { repository, git, config } = this.run;
    // Git cannot move a worktree that has submodules.
    if (this.wanted === 0 || hasSubmodules(folder)) return removeWorktree(repository, folder);
    await this.addSpare(async (spare) => {
      await moveWorktree(repository, folder, spare);
      const keep = config.planloom.worktrees.keep.map((pattern) => `--exclude=${pattern}`);
      await git.at(spare).run(['clean', '-ffdxq', ...keep]);
    });
  }

  /** Keeps this many spares ready, making one at a time. */
  stock(wanted: number): void {
    this.wanted = wanted;
    if (this.stocking || this.spares.length >= wanted) return;
    this.stocking = true;
    const { repository, git, state } = this.run;
    const made = this.addSpare(async (spare) => {
      await registerWorktree(repository, spare, state.tipSha);
      await checkOut(git.at(spare), state.tipSha);
    });
    this.run.inBackground(
      made.then(() => {
        this.stocking = false;
        this.stock(this.wanted);
      }),
    );
  }

  private async addSpare(make: (spare: string) => Promise<void>): Promise<void> {
    const spare = spareWorktree(this.run.state, ulid().slice(-6).toLowerCase());
    const making = make(spare);
    this.spares.push(making.then(() => spare).catch(() => null));
    await making;
  }
}
