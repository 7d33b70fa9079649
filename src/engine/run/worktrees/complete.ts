import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { covers } from '../../plan/paths';
import { asTaskFailure, failed } from '../context/failure';
import type { Run } from '../context/run';
import { completion, type Ending } from '../core/completion';
import type { TaskState } from '../core/state';
import type { Collected } from './task-worktree';

/** Collects a task's work into commits, and records what came of that. */
export async function complete(
  run: Run,
  task: TaskState,
  ending: Ending,
  collect: () => Promise<Collected>,
): Promise<void> {
  let collected: Collected;
  try {
    collected = await collect();
  } catch (error) {
    return run.record(failed(run, task, asTaskFailure(error, 'other'), ending));
  }
  const { folder, base, tip, commits, changed } = collected;
  const isMissing = (path: string) =>
    !changed.some((file) => covers(path, file)) && !existsSync(join(folder, path));
  const work = {
    ...{ base, tip, changed },
    commits: commits.map(({ sha }) => sha),
    hasMerges: commits.some(({ parents }) => parents.length > 1),
    missing: task.task.creates.filter(isMissing),
  };
  run.record(completion(run.id, task, work, ending));
}
