import { writeFileSync } from 'node:fs';
import { unique } from '../../base/collections';
import type { MergeConflict } from '../../git/replay';
import type { Run } from '../context/run';
import type { EventOf } from '../core/events';
import { tasksWith, type RunState, type TaskState } from '../core/state';
import { conflictFolder, conflictReport } from '../storage/paths';
import { renderConflictReport } from './report';
import { saveVersions } from './versions';

/** The landed tasks that changed these paths, less those that the task started from. */
export function rivalsOf(state: RunState, task: TaskState, paths: string[]): TaskState[] {
  const rivals = tasksWith(state, 'merged').filter(({ landedFiles }) =>
    landedFiles.some((path) => paths.includes(path)),
  );
  const unseen = rivals.filter((rival) => !task.task.needs.some(({ id }) => id === rival.task.id));
  return unseen.length > 0 ? unseen : rivals;
}

/** Records the conflict for the user. Call it before the cherry-pick is aborted. */
export async function recordConflict(
  run: Run,
  task: TaskState,
  unmerged: MergeConflict,
  onto: string,
) {
  const conflict: EventOf<'task.merge_conflict'> = {
    event: 'task.merge_conflict',
    task_id: task.task.id,
    conflicting_paths: unique(unmerged.stages.map(({ path }) => path)),
    index_stages: unmerged.stages,
    porcelain: unmerged.porcelain,
    conflict_report_path: conflictReport(run.folder, task),
    onto_sha: onto,
  };
  await saveVersions(run.git, conflictFolder(run.folder, task), unmerged.stages);
  const rivals = rivalsOf(run.state, task, conflict.conflicting_paths);
  const report = renderConflictReport(run, task, conflict, rivals);
  writeFileSync(conflict.conflict_report_path, run.secrets.hideCredentials(report));
  run.record(conflict);
}
