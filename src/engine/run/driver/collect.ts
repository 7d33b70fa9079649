import { join } from 'node:path';
import { listOf } from '../../base/words';
import { isWorktree } from '../../git/worktrees';
import { acceptResolution, obstacleTo } from '../conflicts/resolution';
import { hasMarkersLeft } from '../conflicts/versions';
import { carryOn, TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import { fetchFromContainer } from '../context/runner';
import type { Ending } from '../core/completion';
import type { TaskState } from '../core/state';
import { lastReport } from '../core/task-state';
import { complete } from '../worktrees/complete';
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
  return complete(run, task, ending, async () => {
    const { folder } = startOf(task);
    const kind: TaskWorktree = worktrees.of(task);
    if (completed && kind === worktrees.own && !isWorktree(run.repository, folder)) {
      await worktrees.own.ensure(task, completed.task_branch_tip_sha);
    }
    const marked = resolving.filter((path) => hasMarkersLeft(join(folder, path), []));
    if (marked.length > 0) {
      throw new TaskFailure(
        'other',
        `Conflict markers are left in ${listOf(marked)}.`,
        carryOn(task),
      );
    }
    return kind.collect(
      task,
      ending.reply?.report?.commit_message ?? lastReport(task)?.commit_message,
    );
  });
}
