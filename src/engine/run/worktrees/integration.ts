import type { Git } from '../../git/git';
import { abortReplay } from '../../git/replay';
import { checkOut, removeWorktree } from '../../git/worktrees';
import type { Run } from '../context/run';
import type { WorktreePool } from './pool';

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
