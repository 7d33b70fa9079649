// Whether the work that was collected from a worktree completes its task.
import { unique } from '../../base/collections';
import type { Event, Reply } from './events';
import { askForFiles } from './messages';
import { taskBranch } from './names';
import type { TaskState } from './state';

export interface CollectedWork {
  base: string;
  tip: string;
  commits: string[];
  hasMerges: boolean;
  changed: string[];
  /** Declared as created, and not there. */
  missing: string[];
}

/** How a turn ended, as each event that ends one logs it. */
export interface Ending {
  actual_cost_usd: number | null;
  agent_ended_at?: string;
  reply?: Reply;
}

export function completion(
  run: string,
  task: TaskState,
  work: CollectedWork,
  ending: Ending,
): Event {
  const { base, tip, commits, changed, missing } = work;
  const task_id = task.task.id;
  const wasAsked = task.turns.some(({ told }) => told.some(({ cause }) => cause === 'files'));
  if (missing.length > 0 && ending.reply?.report && !wasAsked && !task.followUp) {
    return {
      event: 'task.told',
      task_id,
      cause: 'files',
      message: askForFiles(missing),
      ...ending,
    };
  }
  const denied = unique(ending.reply?.denied_tools ?? []).join(', ');
  if (changed.length === 0 && !mayChangeNothing(task, ending, denied)) {
    const hint = denied
      ? `These tools were denied to it: ${denied}.`
      : 'If the task is meant to change nothing, write `Files: None` in it.';
    return {
      event: 'task.failed',
      task_id,
      error_type: 'no_commits',
      error_message: `The agent ended without changing any file that git tracks or could track. ${hint}`,
      carry: { base_sha: base, tip_sha: null },
      ...ending,
    };
  }
  return {
    event: 'task.completed',
    task_id,
    base_sha: base,
    task_branch_tip_sha: tip,
    task_branch_name: taskBranch(run, task.task.slug),
    commit_shas: changed.length > 0 ? commits : [],
    has_merges: work.hasMerges,
    changed_files: changed,
    missing_files: missing,
    ...ending,
  };
}

function mayChangeNothing(state: TaskState, { reply }: Ending, denied: string): boolean {
  const { task, accepted, status, resolving, followUp } = state;
  // A person has looked, a resolution may keep nothing of the task's, and a remark may need no edit.
  if (accepted || status === 'conflict' || resolving.length > 0 || followUp) return true;
  if (task.mayChangeNothing === 'yes') return true;
  if (task.writes.length === 0 && reply?.report) return true;
  return !denied && (task.mayChangeNothing === 'unless-denied' || task.isCheck === true);
}
