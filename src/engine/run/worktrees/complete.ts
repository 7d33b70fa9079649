import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { covers } from '../../plan/paths';
import { asTaskFailure, carryOn, failed, TaskFailure, type Attempt } from '../context/failure';
import type { Run } from '../context/run';
import { taskBranch } from '../core/names';
import type { TaskState } from '../core/state';
import type { Collected } from './task-worktree';

interface Ending extends Attempt {
  deniedTools?: string[];
  /** The user resolved a conflict, and may have chosen to keep nothing of the task's. */
  resolved?: boolean;
}

/** Records the task as completed if its work is in commits, and as failed if not. */
export async function complete(
  run: Run,
  task: TaskState,
  ending: Ending,
  collect: () => Promise<Collected>,
): Promise<void> {
  let work: Collected;
  try {
    work = await collect();
    if (work.changed.length === 0) requireNoChangeAllowed(task, ending);
  } catch (error) {
    return run.record(failed(run, task, asTaskFailure(error, 'other'), ending));
  }
  const { folder, base, tip, commits, changed } = work;
  const isMissing = (path: string) =>
    !changed.some((file) => covers(path, file)) && !existsSync(join(folder, path));
  run.record({
    event: 'task.completed',
    task_id: task.task.id,
    base_sha: base,
    task_branch_tip_sha: tip,
    task_branch_name: taskBranch(run.id, task.task.slug),
    commit_shas: changed.length > 0 ? commits.map(({ sha }) => sha) : [],
    actual_cost_usd: ending.costUSD,
    agent_ended_at: ending.endedAt,
    has_merges: commits.some(({ parents }) => parents.length > 1),
    changed_files: changed,
    missing_files: task.task.creates.filter(isMissing),
  });
}

function requireNoChangeAllowed(task: TaskState, { deniedTools = [], resolved }: Ending): void {
  const { mayChangeNothing } = task.task;
  const denied = [...new Set(deniedTools)].join(', ');
  if (resolved || mayChangeNothing === 'yes') return;
  if (mayChangeNothing === 'unless-denied' && !denied) return;
  const hint = denied
    ? `These tools were denied to it: ${denied}.`
    : 'If the task is meant to change nothing, write `Files: None` in it.';
  const message = `The agent ended without changing any file that git tracks or could track. ${hint}`;
  throw new TaskFailure('no_commits', message, carryOn(task));
}
