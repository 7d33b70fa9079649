import { rmdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { branchRef, deleteRefs, listRefs } from '../../git/refs';
import {
  adminFolderOf,
  entriesOf,
  isFolder,
  linkedWorktrees,
  removeWorktree,
} from '../../git/worktrees';
import { uniqueBy } from '../../plan/graph/collections';
import { taskBranch } from '../core/names';
import { everyTaskEver, hasLanded, type TaskState } from '../core/state';
import { integrationWorktree, ownWorktree, spareWorktree } from '../places';
import type { Run } from '../run';
import { saveTaskWork } from './save';
import type { Workspaces } from './workspaces';

/** Removes the worktrees and branches of the landed tasks, or of all. Unlanded work is saved first. */
export async function cleanUp(run: Run, places: Workspaces, which: 'landed' | 'all') {
  const { repository, git, state } = run;
  await run.backgroundDone();
  // Were a link put in its place, what lies behind it is not the run's.
  if (!isFolder(state.worktreesPath) && entriesOf(dirname(state.worktreesPath)).includes(run.id)) {
    rmSync(state.worktreesPath);
  }
  const started = uniqueBy(everyTaskEver(state), ({ task }) => task.slug).filter(
    (t) => t.attempt > 0,
  );
  const going = which === 'all' ? started : started.filter(({ status }) => status === 'merged');
  const refs = new Map((await taskBranchesOf(run)).map((ref) => [ref.name, ref]));
  const refOf = ({ task }: TaskState) => refs.get(branchRef(taskBranch(run.id, task.slug)));

  const scratch = removeScratchWorktrees(run);
  run.inBackground(scratch);
  for (const task of going) {
    const folder = ownWorktree(state, task);
    const landedTip = task.status === 'merged' ? task.completed?.task_branch_tip_sha : undefined;
    const present = isFolder(folder) || adminFolderOf(repository, folder) !== null;
    if (!present && (refOf(task)?.sha ?? landedTip) === landedTip) continue;
    await saveTaskWork(run, task, `Work of task ${task.task.id} that had not landed`, landedTip);
    await removeWorktree(repository, folder);
  }
  const sharing = started.some((t) => t.task.isolation === 'in-process' && !hasLanded(t));
  if (which === 'all' || !sharing) await places.shared.remove();
  // One that the user has checked out somewhere else stays.
  const mine = (path: string | null) => !path || resolve(path).startsWith(state.worktreesPath);
  const branches = going.flatMap((task) => refOf(task) ?? []);
  await deleteRefs(
    git,
    branches.filter(({ checkedOutIn }) => mine(checkedOutIn)),
  );
  await scratch;
  if (which === 'all' && entriesOf(state.worktreesPath).join() === '.gitignore') {
    rmSync(join(state.worktreesPath, '.gitignore'));
    rmdirSync(state.worktreesPath);
  }
}

export const taskBranchesOf = ({ git, id }: Pick<Run, 'git' | 'id'>) =>
  listRefs(git, branchRef(taskBranch(id, '')));

/** The spares and the integration worktree, which hold nobody's work. */
export async function removeScratchWorktrees({ repository, state }: Run): Promise<void> {
  const folders = new Set([
    ...entriesOf(state.worktreesPath).map((name) => join(state.worktreesPath, name)),
    ...linkedWorktrees(repository).map(({ folder }) => folder),
  ]);
  const isScratch = (folder: string) =>
    folder === integrationWorktree(state) || folder.startsWith(spareWorktree(state, ''));
  await Promise.all([...folders].filter(isScratch).map((f) => removeWorktree(repository, f)));
}
