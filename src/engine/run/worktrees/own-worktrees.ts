import { debug } from '../../base/log';
import { changesBetween, commitsBetween, pathsOf } from '../../git/changes';
import { readBranch } from '../../git/refs';
import { abortReplay, applyWithMarkers, replay, type MergeConflict } from '../../git/replay';
import { snapshot } from '../../git/snapshot';
import { commitTree } from '../../git/trees';
import {
  checkOut,
  isWorktree,
  removeStaleLocks,
  removeWorktree,
  unfinishedOperation,
} from '../../git/worktrees';
import type { JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { fetchFromContainer, removeContainerAt } from '../context/runner';
import type { Carry } from '../core/events';
import { taskBranch } from '../core/names';
import { FIRST_TURN, turnOf, type TaskState, type Work } from '../core/task';
import { ownWorktree } from '../storage/paths';
import { collectCommits } from './collect';
import { commitMessages } from './commit';
import { withoutSetUp } from './left-out';
import type { WorktreePool } from './pool';
import { saveTaskWork } from './save';
import { checkIsolation, renewSetUp, setUpWorktree } from './set-up';
import { startOf, type Collecting, type TaskWorktree } from './task-worktree';

/** A worktree and a branch for each task. */
export class OwnWorktrees implements TaskWorktree {
  readonly prepared: PreparedWorktrees;
  /** A follow-up must wait until the task's last worktree has left its folder. */
  private readonly releases = new Map<TaskState, Promise<void>>();

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
  ) {
    this.prepared = new PreparedWorktrees(run, pool);
  }

  async open(task: TaskState, site: JobSite): Promise<MergeConflict | null> {
    const conflict = await this.fill(task, site);
    await checkIsolation(this.run, site.cwd);
    return conflict;
  }

  private async fill(task: TaskState, site: JobSite): Promise<MergeConflict | null> {
    const { run } = this;
    const { folder, base, branch } = startOf(task);
    await this.releases.get(task);
    if (await this.prepared.take(site, base, branch)) return null;
    const { from, rebase, resolves } = turnOf(task) ?? FIRST_TURN;
    const work = rebase ? task.resolving?.work : undefined;
    const isFirst = task.attempt === 1 && task.starts === 1;
    const continues = from && isWorktree(run.repository, folder);
    if (!isFirst) removeStaleLocks(run.repository, folder, branch);
    if (continues && !from.tip_sha) return null;

    const committed = from && !work && (from.tip_sha ?? (await readBranch(run.git, branch))?.sha);
    const sha = committed || base;
    if (!isFirst) {
      await fetchFromContainer(run, folder);
      const reason = `What task ${task.task.id} had done before it ran again`;
      await saveTaskWork(run, task, reason, task.landedWork?.tip);
    }
    const git = run.git.at(folder);
    const resetTo = async (commit: string) => {
      await git.run(['clean', '-ffdq']);
      await checkOut(git, commit, branch);
    };
    // A resolution begun by hand may have left a rebase unfinished.
    if (continues && !unfinishedOperation(run.repository, folder)) await resetTo(sha);
    else {
      if (!isFirst) await removeWorktree(run.repository, folder);
      await this.pool.take(folder, sha, branch);
    }
    if (!work) return setUpWorktree(run, site, sha).then(() => null);

    // The agent's commits are kept if they apply. If not, all its work comes back uncommitted.
    const keepsCommits = (await replay(git, work.commits)) === null;
    if (!keepsCommits) await abortReplay(git).then(() => resetTo(base));
    await setUpWorktree(run, site, await git.run(['rev-parse', 'HEAD']));
    const applied = (keepsCommits && work.commits.at(-1)) || work.base;
    const conflict = applied === work.tip ? null : await applyWithMarkers(git, applied, work.tip);
    if (conflict && !resolves) await resetTo(work.tip);
    return conflict;
  }

  collect(task: TaskState, how: Collecting) {
    return collectCommits(this.run, task, startOf(task), how);
  }

  /** A completed task's worktree, made from its branch if it shared one or has lost its own. */
  async ensure(task: TaskState, tip: string): Promise<string> {
    const { run } = this;
    const folder = ownWorktree(run.state, task);
    if (isWorktree(run.repository, folder)) return folder;
    await saveTaskWork(run, task, `What was left of the worktree of task ${task.task.id}`, tip);
    await removeWorktree(run.repository, folder);
    await this.pool.take(folder, tip, taskBranch(run.id, task.task.slug));
    return folder;
  }

  /** Frees a landed task's worktree. */
  async release(task: TaskState): Promise<void> {
    const { run } = this;
    const folder = ownWorktree(run.state, task);
    if (!isWorktree(run.repository, folder)) return;
    const reason = `Changes in the worktree of task ${task.task.id} that were not part of it`;
    const landed = task.landedWork?.tip;
    // The pool is told before the save begins, or the next task would create a new worktree instead
    // of waiting for this one.
    const releasing = this.pool.giveBack(folder, async () => {
      await removeContainerAt(run, folder);
      return saveTaskWork(run, task, reason, landed);
    });
    this.releases.set(
      task,
      releasing.catch(() => undefined),
    );
    await releasing;
  }
}

/** Worktrees that are set up before their tasks can start. They hold nobody's work. */
class PreparedWorktrees {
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
      .then(() =>
        renewSetUp(run, { owner: task.task, slot, cwd, signal: controller.signal }, tipSha),
      )
      .then(
        () => true,
        // `setup` may need files that the task's dependencies have not written yet, so a failure
        // here does not fail the task.
        (error: unknown) => (debug(`Preparing ${cwd} failed`, error), false),
      );
    this.all.set(cwd, { isReady, stop: () => controller.abort() });
  }

  /**
   * Updates the site's prepared worktree to `sha`. Returns false if there is no usable one, and the
   * folder is then free.
   */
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

/** Commits all that a task has done since `from`, without changing its worktree or its branch. */
export async function setAside(run: Run, task: TaskState, from: Carry): Promise<Work> {
  const { git, repository, state } = run;
  const folder = ownWorktree(state, task);
  await fetchFromContainer(run, folder);
  const hasFiles = !from.tip_sha && isWorktree(repository, folder);
  const head = hasFiles
    ? await git.at(folder).run(['rev-parse', 'HEAD'])
    : (from.tip_sha ?? (await readBranch(git, startOf(task).branch))?.sha ?? from.base_sha);
  // If the agent rewrote its base, a diff from that base would undo landed work.
  const base = await git.run(['merge-base', from.base_sha, head]);
  let tip = head;
  if (hasFiles) {
    const files = await snapshot(repository, folder, {
      tracked: head,
      without: state.setUps.get(folder)?.included,
    });
    const tree = await withoutSetUp(run, folder, head, files.tree);
    const [message] = commitMessages(run, task, undefined, head !== base);
    if ((await changesBetween(git, head, tree)).length > 0)
      tip = await commitTree(git, { tree, parents: [head], message });
  }
  const [commits, changes] = await Promise.all([
    commitsBetween(git, base, head),
    changesBetween(git, base, tip),
  ]);
  return {
    base,
    tip,
    commits: commits.map(({ sha }) => sha),
    changed: pathsOf(changes),
    hasMerges: false,
    missing: [],
  };
}
