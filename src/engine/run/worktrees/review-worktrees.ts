import { logFailure } from '../../base/log';
import { removeWorktree } from '../../git/worktrees';
import type { Run } from '../context/run';
import { removeContainerAt } from '../context/runner';
import type { WorktreePool } from './pool';

/** The worktrees that reviewers read in. They hold nobody's work. */
export class ReviewWorktrees {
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
