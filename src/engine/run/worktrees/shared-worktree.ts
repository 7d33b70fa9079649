import { unique } from '../../base/collections';
import { createQueue } from '../../base/queue';
import { listOf } from '../../base/words';
import { changesBetween, commitsBetween, pathsOf, type Change } from '../../git/changes';
import type { Git } from '../../git/git';
import { runsCommitHooks } from '../../git/hooks';
import { branchRef, listRefs } from '../../git/refs';
import { commitTree, overlay, withPrivateIndex } from '../../git/trees';
import { entriesOf, isWorktree, removeStaleLocks, removeWorktree } from '../../git/worktrees';
import { covers } from '../../plan/paths';
import { TaskFailure } from '../context/failure';
import type { JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { firstSlots } from '../core/spec';
import { everyTaskEver, type RunState } from '../core/state';
import { hasLanded, isLeftOut, turnOf, workOf, type TaskState } from '../core/task';
import { sharedWorktree } from '../storage/paths';
import { commitMessages, commitStaged } from './commit';
import { landingWith, noteIgnored } from './ignored-work';
import { corrections, setUpPaths } from './left-out';
import { dependenciesChanged } from './manifests';
import type { WorktreePool } from './pool';
import { contentOf, keepHistories, keepTree, saveTaskWork, workIn } from './save';
import { checkIsolation, renewSetUp, setUpWorktree } from './set-up';
import { startOf, type Collected, type Collecting, type TaskWorktree } from './task-worktree';
import { repairRepository } from './watch';

/**
 * How many times a change outside every scope must be seen before it fails a task, since it may be
 * a temporary file.
 */
const OUT_OF_SCOPE_CHECKS = 3;

/**
 * The one worktree of the `in-process` workstreams. The engine ignores its HEAD and index, and so any
 * commit made there: it reads the files, and gives each to the task whose scope covers it.
 */
export class SharedWorktree implements TaskWorktree {
  private readonly folder: string;
  private readonly queue = createQueue();
  /** The tasks that have started, but whose `open` has not finished. */
  private readonly opening = new Set<TaskState>();
  /** As of the last `read`: the ignored files that agents wrote, and that do not land. */
  private kept: string[] = [];

  constructor(
    private readonly run: Run,
    private readonly pool: WorktreePool,
    /** Checks out a commit in the worktree where commit hooks run. */
    private readonly forHooks: (sha: string) => Promise<Git>,
  ) {
    this.folder = sharedWorktree(run.state);
  }

  async open(task: TaskState, site: JobSite): Promise<null> {
    this.opening.add(task);
    await this.queue(() => this.prepare(task, site).finally(() => this.opening.delete(task)));
    return null;
  }

  collect(task: TaskState, { inspect, message }: Collecting): Promise<Collected> {
    return this.queue(async () => {
      const { run, folder } = this;
      const { base, branch } = startOf(task);
      await repairRepository(run);
      const own = await this.ownChanges(task, base);
      let tip = base;
      if (own.length > 0) {
        const commit = { tree: await overlay(run.git, base, own), parents: [base] };
        await inspect({ folder, base, head: base, uncommitted: pathsOf(own), tree: commit.tree });
        tip = await commitTree(run.git, {
          ...commit,
          message: commitMessages(run, task, message)[0],
        });
        if (await runsCommitHooks(run.repository, run.git.at(folder))) {
          tip = await this.commitWithHooks(task, tip, message);
        }
      }
      noteIgnored(
        run,
        task.task,
        [],
        this.kept.filter((path) => inScope(this.run.state, task, path)),
      );
      removeStaleLocks(run.repository, '', branch);
      await run.git.run(['update-ref', branchRef(branch), tip]);
      const commits = await commitsBetween(run.git, base, tip);
      return { folder, base, tip, commits, changed: pathsOf(commits[0]?.changes ?? []) };
    });
  }

  /**
   * Makes the commit `plain` again with the user's hooks, and returns the new one. They run in
   * another worktree, because a hook such as lint-staged would stash the other agents' files.
   */
  private async commitWithHooks(task: TaskState, plain: string, message?: string) {
    const { run } = this;
    const { base } = startOf(task);
    const git = await this.forHooks(plain);
    // The first slot after those of the prepared worktrees.
    const slot = firstSlots(run.state.spec).prepared + run.state.spec.concurrency;
    await renewSetUp(run, { owner: task.task, slot, cwd: git.cwd }, plain);
    await git.run(['reset', '-q', '--soft', base]);
    await commitStaged(run, task, git, { leftOut: new Set(), message });
    const tip = await git.run(['rev-parse', 'HEAD']);
    // What a hook fixed is copied back, or the shared files would seem to be unlanded work.
    const fixed = await changesBetween(git, plain, tip);
    await this.restore(
      plain,
      tip,
      fixed.filter(({ path }) => inScope(run.state, task, path)),
    );
    return tip;
  }

  /** Brings these paths, which are as in `tree`, to their state in `source`. */
  private async restore(tree: string, source: string, changes: Change[]): Promise<void> {
    if (changes.length === 0) return;
    const git = this.run.git.at(this.folder).with({ env: { GIT_LITERAL_PATHSPECS: '1' } });
    await withPrivateIndex(git, null, async (scratch) => {
      await scratch.run(['read-tree', tree]);
      const from = ['--pathspec-from-file=-', '--pathspec-file-nul'];
      const input = pathsOf(changes).join('\0');
      await scratch.run(['restore', `--source=${source}`, '--worktree', ...from], { input });
    });
  }

  /** Saves what no commit holds, then removes the worktree. */
  async remove(): Promise<void> {
    const { run, folder } = this;
    if (entriesOf(folder).some((name) => name !== '.git')) {
      const repositories = new Set<string>();
      const { tree, changes } = await this.read(run.state.tipSha, repositories);
      const { kept } = this;
      if (kept.length > 0 || (await unsaved(run, tree, changes)).length > 0) {
        await this.save(
          kept.length > 0 ? await workIn(run, folder, run.state.tipSha) : tree,
          run.state.tipSha,
          null,
          'What had not landed from the shared worktree',
        );
      }
      await keepHistories(run, folder, repositories, null);
    }
    await removeWorktree(run.repository, folder);
    run.worktreesSetUp.delete(folder);
  }

  private async prepare(task: TaskState, site: JobSite): Promise<void> {
    const { run, folder } = this;
    const carry = turnOf(task)?.from;
    // Continued work keeps its base, so that an overlap with what has landed since is a conflict.
    const { base } = startOf(task);
    const tip = carry ? run.state.tipSha : base;
    if (task.attempt > 1) {
      await saveTaskWork(run, task, `What task ${task.task.id} had done before it ran again`);
    }
    if (isWorktree(run.repository, folder)) await this.sync(task, tip);
    else {
      // Recreating the worktree would delete the files of running agents, so this task fails instead.
      if (this.othersAtWork(task)) await checkIsolation(run, folder);
      await this.remove();
      await this.pool.take(folder, base);
      if (carry) await this.sync(task, tip);
    }
    const setUpAt = run.state.setUps.get(folder)?.base_sha;
    const stale =
      !run.worktreesSetUp.has(folder) ||
      (setUpAt && (await dependenciesChanged(run.git, setUpAt, tip)));
    // Running `setup` again would replace dependencies that a running agent is using.
    if (stale && !this.othersAtWork(task)) await setUpWorktree(run, site, tip);
    await checkIsolation(run, folder);
  }

  /**
   * Returns the changes in the task's scope. Fails the task if a file has changed outside every
   * active scope.
   */
  private async ownChanges(task: TaskState, base: string): Promise<Change[]> {
    let suspects: Set<string> | undefined;
    for (let check = 1; ; check++) {
      const uncollected = [
        ...this.claimants(task).filter((other) => !workOf(other)),
        ...this.others(task).filter((other) => isLeftOut(other) && other.attempt > 0),
      ];
      const { tree, changes } = await this.read(base);
      const unclaimed = this.outside([task, ...uncollected], changes).filter(
        ({ path }) => suspects?.has(path) ?? true,
      );
      const outOfScope = pathsOf(await unexplained(this.run, task, tree, unclaimed));
      if (outOfScope.length === 0)
        return changes.filter(({ path }) => inScope(this.run.state, task, path));
      suspects = new Set(outOfScope);
      if (check < OUT_OF_SCOPE_CHECKS && this.othersAtWork(task)) continue;
      await this.save(tree, base, task, 'The shared worktree, with changes outside every scope');
      throw new TaskFailure(
        'out_of_scope',
        `Changed outside the scope of every workstream at work: ${listOf(outOfScope)}. Any agent in the shared worktree may have done it. The changes are saved; widen a scope or give the workstream a worktree of its own.`,
      );
    }
  }

  /** Resets every path to `base`, except those that a task with unlanded work may have written. */
  private async sync(task: TaskState, base: string): Promise<void> {
    const { run, folder } = this;
    const { tree, changes } = await this.read(base);
    const carry = turnOf(task)?.from;
    const free = this.outside([...this.claimants(task), ...(carry ? [task] : [])], changes);
    // After a failed `verify`, the task's scope goes on from the commit that failed.
    const rebased = carry?.tip_sha ?? tree;
    const sinceRebase = rebased === tree ? [] : await changesBetween(run.git, rebased, tree);
    const behind = sinceRebase.filter(({ path }) => inScope(this.run.state, task, path));
    const unknown = new Set(await unsaved(run, tree, [...free, ...behind]));
    // An out-of-scope change may be a running agent's. It is left in place, to fail that task.
    const stays = (change: Change) =>
      unknown.has(change) && this.othersAtWork(task) && !inScope(this.run.state, task, change.path);
    const stale = free.filter((change) => !stays(change));
    if ([...stale, ...behind].some((change) => unknown.has(change))) {
      await this.save(tree, base, task, `The shared worktree before task ${task.task.id} started`);
    }
    await this.restore(tree, base, stale);
    await this.restore(tree, rebased, behind);
    const git = run.git.at(folder);
    // HEAD and the index are updated only so that `git status` and `git diff` make sense to an
    // agent.
    if (!this.othersAtWork(task)) removeStaleLocks(run.repository, folder);
    await git.ask(['update-ref', '--no-deref', 'HEAD', base]);
    await git.ask(['read-tree', '--reset', base]);
  }

  /**
   * Returns the worktree's content as a tree, and the changes from `base` that are agents' work.
   */
  private async read(
    base: string,
    repositories?: Set<string>,
  ): Promise<{ tree: string; changes: Change[] }> {
    const { run, folder } = this;
    const sharing = run.state.spec.tasks.filter(({ isolation }) => isolation === 'in-process');
    const found = await contentOf(
      run,
      folder,
      base,
      async (written) => {
        const landing = await landingWith(run, { folder, base }, sharing, written);
        this.kept = written.filter((path) => !landing.includes(path));
        return landing;
      },
      repositories,
    );
    const leftOut = await setUpPaths(run, folder, () => Promise.resolve(found));
    const changes = await changesBetween(run.git, base, found);
    const entries = await corrections(run, changes, leftOut);
    if (entries.length === 0) return { tree: found, changes };
    const tree = await overlay(run.git, found, entries);
    return { tree, changes: await changesBetween(run.git, base, tree) };
  }

  /** The other tasks whose scopes hold work that has not landed. */
  private claimants(task: TaskState): TaskState[] {
    const holdsWork = (other: TaskState) =>
      (this.opening.has(other) ? other.attempt > 1 || other.starts > 1 : other.attempt > 0) &&
      !hasLanded(other);
    return this.others(task).filter(holdsWork);
  }

  /**
   * Whether another agent is working here. It uses the event log, so that an agent which an earlier
   * engine started counts too.
   */
  private othersAtWork(task: TaskState): boolean {
    return this.others(task).some((t) => t.phase.kind === 'working' && !this.opening.has(t));
  }

  private others(task: TaskState): TaskState[] {
    const all = [...this.run.state.tasks.values()];
    return all.filter((other) => other !== task && other.task.isolation === 'in-process');
  }

  private outside(tasks: TaskState[], changes: Change[]): Change[] {
    return changes.filter(({ path }) => !tasks.some((task) => inScope(this.run.state, task, path)));
  }

  private save(tree: string, base: string, task: TaskState | null, reason: string) {
    const label = { name: 'shared', taskId: task?.task.id ?? null, reason };
    return keepTree(this.run, tree, [base], label);
  }
}

// Which changes in the shared worktree a commit accounts for.

/** A commit that may explain a change. With `scopeOf`, only a change in that task's scope. */
interface Account {
  sha: string;
  scopeOf?: TaskState;
}

export function inScope({ spec }: RunState, { task }: TaskState, path: string): boolean {
  const workstream = spec.workstreams.find(({ id }) => id === task.workstream);
  return workstream?.scope.some((pattern) => covers(pattern, path)) ?? false;
}

/** The changes that would be lost: no commit that the worktree was synced to or collected into has them. */
function unsaved(run: Run, tree: string, changes: Change[]): Promise<Change[]> {
  const shas = tasksInSharedWorktree(run.state).flatMap((task) =>
    [workOf(task)?.tip ?? [], task.started?.base_sha ?? []].flat(),
  );
  const landings = everyTaskEver(run.state).flatMap(({ landed }) => landed.slice(-1));
  const accounts = unique([run.state.tipSha, ...shas, ...landings]).map((sha) => ({ sha }));
  return notFoundIn(accounts, run, tree, changes);
}

/** The changes since `task` started that are neither a later sync nor another task's collected work. */
async function unexplained(run: Run, task: TaskState, tree: string, changes: Change[]) {
  if (changes.length === 0) return changes;
  const { state, git } = run;
  const accounts: Account[] = [{ sha: state.tipSha }];
  for (const other of tasksInSharedWorktree(state)) {
    const work = workOf(other);
    if (other === task || !work) continue;
    // After a conflict, the worktree holds the task's work as it was saved before the resolution.
    const saved = state.saved.flatMap(({ of_task, ref }) => (of_task === other.task.id ? ref : []));
    const earlier = saved.length > 0 ? await listRefs(git, ...saved) : [];
    for (const { sha } of [{ sha: work.tip }, ...earlier]) {
      accounts.push({ sha, scopeOf: other });
    }
  }
  const left = await notFoundIn(accounts, run, tree, changes);
  if (left.length === 0) return left;
  // Each start syncs the worktree to the branch as it is then.
  const since = await git.list(['rev-list', `${startOf(task).base}..${state.tipSha}`, '--']);
  return notFoundIn(
    since.slice(1).map((sha) => ({ sha })),
    run,
    tree,
    left,
  );
}

/** Most recently started first. */
const tasksInSharedWorktree = (state: RunState) =>
  everyTaskEver(state)
    .filter(({ started }) => started?.worktree_path === sharedWorktree(state))
    .sort((a, b) => (b.startedAt ?? '').localeCompare(a.startedAt ?? ''));

async function notFoundIn(
  accounts: Account[],
  { git, state }: Run,
  tree: string,
  changes: Change[],
) {
  let left = changes;
  for (const { sha, scopeOf } of accounts) {
    const applies = ({ path }: Change) => !scopeOf || inScope(state, scopeOf, path);
    if (!left.some(applies)) continue;
    const differing = new Set(pathsOf(await changesBetween(git, sha, tree)));
    left = left.filter((change) => !applies(change) || differing.has(change.path));
  }
  return left;
}
