import type { Git } from '../../git/git';
import { abortReplay } from '../../git/replay';
import { checkOut, removeWorktree } from '../../git/worktrees';
import type { Run } from '../context/run';
import { integrationWorktree, spareWorktree } from '../storage/paths';
import type { WorktreePool } from './pool';

/** The worktree where commits are replayed. It never holds the only copy of anything. */
export class Integration {
  private made: Promise<void> | undefined;
  /** The commit that it holds, when it is known to be clean. */
  private cleanAt: string | null = null;
  private readonly folder: string;

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
  ) {
    // Without a dedicated one, only the steps after the last landing need a worktree of their own.
    const dedicated = run.config.concurrency.useDedicatedMergeWorktree;
    this.folder = dedicated ? integrationWorktree(run.state) : spareWorktree(run.state, 'history');
  }

  /** Puts it at `sha` with nothing else in it but ignored files. */
  async at(sha: string): Promise<Git> {
    await this.make();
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

  private make(): Promise<void> {
    const { tipSha } = this.run.state;
    return (this.made ??= removeWorktree(this.run.repository, this.folder)
      .then(() => this.pool.take(this.folder, tipSha))
      .then(() => void (this.cleanAt = tipSha)));
  }
}
