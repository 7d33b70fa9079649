import { debug } from '../../base/log';
import { checkOut, removeWorktree } from '../../git/worktrees';
import type { JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import type { TaskState } from '../core/state';
import { ownWorktree } from '../storage/paths';
import type { WorktreePool } from './pool';
import { renewSetUp } from './renew-set-up';

/** Worktrees that are set up before their tasks can start. They hold nobody's work. */
export class PreparedWorktrees {
  private readonly all = new Map<string, { isReady: Promise<boolean>; stop: () => void }>();

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
  ) {}

  prepare(task: TaskState, slot: number): void {
    const { run } = this;
    const { tipSha } = run.state;
    const cwd = ownWorktree(run.state, task);
    const controller = new AbortController();
    const isReady = this.pool
      .take(cwd, tipSha)
      .then(() => renewSetUp(run, { task, slot, cwd, signal: controller.signal }, tipSha))
      .then(
        () => true,
        // `setup` may need what the task's needs have yet to write, so this fails no task.
        (error: unknown) => (debug(`Preparing ${cwd} failed`, error), false),
      );
    this.all.set(cwd, { isReady, stop: () => controller.abort() });
  }

  /** Brings the site's prepared worktree up to `sha`. False if it has none, and the folder is free. */
  async take(site: JobSite, sha: string, branch: string): Promise<boolean> {
    const { run } = this;
    const { cwd, signal } = site;
    const prepared = this.all.get(cwd);
    if (!prepared) return false;
    this.all.delete(cwd);
    if (signal?.aborted) prepared.stop();
    signal?.addEventListener('abort', prepared.stop);
    if (!(await prepared.isReady)) {
      await removeWorktree(run.repository, cwd);
      return false;
    }
    await checkOut(run.git.at(cwd), sha, branch);
    await renewSetUp(run, site, sha);
    return true;
  }

  /** Ends every `setup` that no task waits for. The clean-up removes the folders. */
  async stop(): Promise<void> {
    for (const { stop } of this.all.values()) stop();
    await Promise.all([...this.all.values()].map(({ isReady }) => isReady));
    this.all.clear();
  }
}
