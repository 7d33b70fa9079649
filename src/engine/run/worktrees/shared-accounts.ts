// Which changes in the shared worktree a commit accounts for.
import { unique } from '../../base/collections';
import { changesBetween, pathsOf, type Change } from '../../git/changes';
import { listRefs } from '../../git/refs';
import { covers } from '../../plan/paths';
import type { Run } from '../context/run';
import { everyTaskEver, type RunState } from '../core/state';
import { workOf, type TaskState } from '../core/task';
import { sharedWorktree } from '../storage/paths';
import { startOf } from './task-worktree';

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
export function unsaved(run: Run, tree: string, changes: Change[]): Promise<Change[]> {
  const shas = tasksInSharedWorktree(run.state).flatMap((task) =>
    [workOf(task)?.tip ?? [], task.started?.base_sha ?? []].flat(),
  );
  const landings = everyTaskEver(run.state).flatMap(({ landed }) => landed.slice(-1));
  const accounts = unique([run.state.tipSha, ...shas, ...landings]).map((sha) => ({ sha }));
  return notFoundIn(accounts, run, tree, changes);
}

/** The changes since `task` started that are neither a later sync nor another task's collected work. */
export async function unexplained(run: Run, task: TaskState, tree: string, changes: Change[]) {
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
