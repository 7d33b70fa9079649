import { pathsOf } from '../../git/changes';
import { listOf } from '../../base/words';
import { checkOut, isWorktree } from '../../git/worktrees';
import { discardedSides } from '../conflicts/discarded-side';
import { conflictFiles } from '../conflicts/files';
import { acceptResolution, obstacleTo } from '../conflicts/resolution';
import { hasMarkersLeft } from '../conflicts/versions';
import type { Run } from '../context/run';
import { fetchFromContainer } from '../context/runner';
import type { Ending } from '../core/completion';
import type { TaskState } from '../core/state';
import { lastReport } from '../core/task-state';
import { conflictFolder } from '../storage/paths';
import { complete } from '../worktrees/complete';
import { saveTaskWork } from '../worktrees/save';
import { startOf, type TaskWorktree } from '../worktrees/task-worktree';
import type { Worktrees } from '../worktrees/worktrees';

/** Takes what a task's worktree holds: an agent's work, the user's, or a resolved conflict. */
export async function collect(run: Run, worktrees: Worktrees, task: TaskState, ending: Ending) {
  const { conflict, completed, resolving } = task;
  if (task.accepted && task.started && !conflict) {
    await fetchFromContainer(run, task.started.worktree_path);
  }
  if (conflict) {
    const { folder, state, repository } = run;
    const obstacle = await obstacleTo(
      repository,
      { folder, state, featureTip: state.tipSha },
      task,
    );
    if (!obstacle) return acceptResolution(run, task);
    run.note(`The conflict in task ${task.task.id} is not resolved: ${obstacle}.`);
    const { conflicting_paths, index_stages, porcelain, conflict_report_path, onto_sha } = conflict;
    const again = { conflicting_paths, index_stages, porcelain, conflict_report_path, onto_sha };
    return run.record({ event: 'task.merge_conflict', task_id: task.task.id, ...again });
  }
  if (resolving.length > 0 && task.unresolved && (await rejectResolution(run, task, ending)))
    return;
  return complete(run, task, ending, async () => {
    const { folder } = startOf(task);
    const kind: TaskWorktree = worktrees.of(task);
    if (completed && kind === worktrees.own && !isWorktree(run.repository, folder)) {
      await worktrees.own.ensure(task, completed.task_branch_tip_sha);
    }
    return kind.collect(
      task,
      ending.reply?.report?.commit_message ?? lastReport(task)?.commit_message,
    );
  });
}

/** Gives the conflict back to the user if the agent left markers or discarded a side. */
async function rejectResolution(run: Run, task: TaskState, ending: Ending): Promise<boolean> {
  if (!task.unresolved) return false;
  const { conflict, completed } = task.unresolved;
  const git = run.git.at(startOf(task).folder);
  const files = await conflictFiles(git, conflictFolder(run.folder, task), conflict.index_stages);
  const marked = files.filter(({ output, base, landed, task }) =>
    hasMarkersLeft(output, [base, landed, task]),
  );
  const discarding = task.accepted ? [] : files.filter((file) => discardedSides(file).length > 0);
  if (marked.length + discarding.length === 0) return false;
  const rejection =
    marked.length > 0
      ? `conflict markers are left in ${listOf(pathsOf(marked))}`
      : `the resolution discards one side's edits in ${listOf(pathsOf(discarding))}`;
  await saveTaskWork(run, task, `The rejected resolution of task ${task.task.id}`);
  await checkOut(git, completed.task_branch_tip_sha, completed.task_branch_name);
  await git.run(['clean', '-ffdq']);
  const { conflicting_paths, index_stages, porcelain, conflict_report_path, onto_sha } = conflict;
  const again = { conflicting_paths, index_stages, porcelain, conflict_report_path, onto_sha };
  run.record({
    event: 'task.merge_conflict',
    task_id: task.task.id,
    ...again,
    rejection,
    ...ending,
  });
  return true;
}
