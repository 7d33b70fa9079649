import { rmdirSync, rmSync, unlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { uniqueBy } from '../../base/collections';
import { branchRef, deleteRefs, listRefs, type Ref } from '../../git/refs';
import {
  adminFolderOf,
  entriesOf,
  isFolder,
  linkedWorktrees,
  removeWorktree,
} from '../../git/worktrees';
import type { Run } from '../context/run';
import { removeContainers } from '../context/runner';
import { taskBranch } from '../core/names';
import { everyTaskEver, type RunState } from '../core/state';
import { hasLanded, type TaskState } from '../core/task';
import {
  integrationWorktree,
  mergeWorktree,
  ownWorktree,
  reviewWorktree,
  sharedWorktree,
  spareWorktree,
} from '../storage/paths';
import { saveTaskWork } from './save';
import type { Worktrees } from './worktrees';

/** Removes the worktrees and branches of the landed tasks, or of all. Unlanded work is saved first. */
export async function cleanUp(run: Run, worktrees: Worktrees, which: 'landed' | 'all') {
  const { repository, git, state } = run;
  await run.backgroundDone();
  // The containers go first, because removing one fetches its work into the worktree that is saved
  // below.
  if (which === 'all') await removeContainers(run, 'all');
  // If the folder was replaced by a link, its target is not the run's to delete.
  if (!isFolder(state.worktreesPath) && entriesOf(dirname(state.worktreesPath)).includes(run.id)) {
    unlinkSync(state.worktreesPath);
  }
  const started = uniqueBy(everyTaskEver(state), ({ task }) => task.slug).filter(
    (t) => t.attempt > 0,
  );
  const going = which === 'all' ? started : started.filter(({ phase }) => phase.kind === 'landed');
  const refs = new Map((await taskBranchesOf(run)).map((ref) => [ref.name, ref]));
  const refOf = ({ task }: TaskState) => refs.get(branchRef(taskBranch(run.id, task.slug)));

  const scratch = removeScratchWorktrees(run);
  run.inBackground(scratch);
  for (const task of going) {
    const folder = ownWorktree(state, task);
    const landedTip = task.landedWork?.tip;
    const present = isFolder(folder) || adminFolderOf(repository, folder) !== null;
    if (!present && (refOf(task)?.sha ?? landedTip) === landedTip) continue;
    await saveTaskWork(run, task, `Work of task ${task.task.id} that had not landed`, landedTip);
    await removeWorktree(repository, folder);
  }
  const sharing = started.some((t) => t.task.isolation === 'in-process' && !hasLanded(t));
  if (which === 'all' || !sharing) await worktrees.shared.remove();
  const branches = going.flatMap((task) => refOf(task) ?? []);
  await deleteRefs(git, branches.filter(isUnused(state)));
  await scratch;
  await run.orNote('Some containers are left for `planloom runs gc`', () =>
    removeContainers(run, state.halt?.reason === 'cancelled' ? 'all' : 'unused'),
  );
  if (which === 'all') removeIfEmpty(state);
}

export function removeIfEmpty({ worktreesPath }: RunState): void {
  if (entriesOf(worktreesPath).join() !== '.gitignore') return;
  rmSync(join(worktreesPath, '.gitignore'));
  rmdirSync(worktreesPath);
}

const taskBranchesOf = ({ git, id }: Pick<Run, 'git' | 'id'>) =>
  listRefs(git, branchRef(taskBranch(id, '')));

/** A branch that the user has checked out somewhere else stays. */
export const isUnused =
  ({ worktreesPath }: RunState) =>
  ({ checkedOutIn }: Ref) =>
    !checkedOutIn || resolve(checkedOutIn).startsWith(worktreesPath);

/** What the run made in its worktrees' folder, as opposed to what someone else put there. */
export function worktreesOf(state: RunState): string[] {
  const ofTasks = everyTaskEver(state).filter(({ attempt }) => attempt > 0);
  const made = new Set([sharedWorktree(state), ...ofTasks.map((task) => ownWorktree(state, task))]);
  made.add(mergeWorktree(state));
  return entriesOf(state.worktreesPath)
    .map((name) => join(state.worktreesPath, name))
    .filter((folder) => made.has(folder) || isScratch(state, folder));
}

/** Idle worktrees and the integration worktree hold no work. */
const isScratch = (state: RunState, folder: string) =>
  folder === integrationWorktree(state) || folder.startsWith(spareWorktree(state, ''));

export async function removeScratchWorktrees({ repository, state }: Run): Promise<void> {
  const linked = linkedWorktrees(repository).map(({ folder }) => folder);
  const folders = new Set([...worktreesOf(state), ...linked]);
  // A reviewer that outlived its engine is still using its review worktree.
  for (const task of state.agenda.tasks('withJob')) folders.delete(reviewWorktree(state, task));
  const scratch = [...folders].filter((folder) => isScratch(state, folder));
  const unused = preparedFolders(state);
  scratch.push(...linked.filter((folder) => unused.has(folder)));
  await Promise.all(scratch.map((folder) => removeWorktree(repository, folder)));
}

/** Where a worktree may have been set up for a task that never started. */
function preparedFolders(state: RunState): Set<string> {
  const tasks = everyTaskEver(state);
  const folders = new Set(tasks.map((task) => ownWorktree(state, task)));
  for (const task of tasks) if (task.attempt > 0) folders.delete(ownWorktree(state, task));
  return folders;
}
