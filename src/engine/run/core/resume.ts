import { Refusal } from '../../base/refusal';
import type { Event } from './events';
import { keepsProgress } from './fold-task';
import type { RunSpec } from './spec';
import type { RunState } from './state';

export interface ResumeChoices {
  /** Failed or conflicting tasks to run again, on the new tip. */
  retry?: string[];
  confirmInterrupted?: string[];
  /** Land what the confirmed tasks left, rather than start them clean. */
  keepPartial?: boolean;
}

/** What became of a task that the log last saw running. */
export type Fate =
  { kind: 'adoptable' } | { kind: 'unstarted' } | { kind: 'interrupted'; costUSD: number | null };

export interface Findings {
  fates: Map<string, Fate>;
  /** For each conflict that is not resolved, what is missing. */
  unresolved: Map<string, string>;
  /** Tasks that a newly approved plan starts afresh, so that nobody need be asked about them. */
  superseded: Set<string>;
}

export interface ResumePlan {
  events: Event[];
  /** Interrupted tasks whose work is to be landed as it is. */
  keep: string[];
  resolved: string[];
}

/** The tasks that a changed plan drops or rewrites, and the conflicting ones that it orders anew. */
export function supersededBy(state: RunState, next: RunSpec | undefined): Set<string> {
  if (!next) return new Set();
  const reordered = new Set(
    next.tasks.flatMap(({ id, needs }) => {
      const before = state.tasks.get(id)?.task.needs;
      const added = needs.filter((need) => before?.every((old) => old.id !== need.id));
      return added.flatMap((need) => [id, need.id]);
    }),
  );
  const successors = new Map(next.tasks.map((task) => [task.id, task]));
  const superseded = [...state.tasks].filter(([id, task]) => {
    const successor = successors.get(id);
    if (!successor || !keepsProgress(task, successor)) return true;
    return task.status === 'conflict' && reordered.has(id);
  });
  return new Set(superseded.map(([id]) => id));
}

/** Applies the user's choices, and refuses while a task still needs one. */
export function planResume(
  state: RunState,
  { fates, unresolved, superseded }: Findings,
  { retry = [], confirmInterrupted = [], keepPartial = false }: ResumeChoices,
): ResumePlan {
  const plan: ResumePlan = { events: [], keep: [], resolved: [] };
  const problems = [...retry, ...confirmInterrupted]
    .filter((id) => !state.tasks.has(id))
    .map((id) => `Run ${state.run} has no task ${id}.`);
  const unconfirmed: string[] = [];

  for (const [task_id, { status, conflict }] of state.tasks) {
    const fate = fates.get(task_id);
    const reset = (reason: 'asked' | 'unstarted' | 'changed') =>
      plan.events.push({ event: 'task.reset', task_id, reason });
    const interrupted = status === 'interrupted' || fate?.kind === 'interrupted';
    const retriable = status === 'failed' || status === 'conflict';
    if (fate?.kind === 'interrupted') {
      plan.events.push({ event: 'task.interrupted', task_id, actual_cost_usd: fate.costUSD });
    }

    if (retry.includes(task_id) && !retriable && !interrupted) {
      problems.push(`Task ${task_id} is ${status}, so there is nothing to retry.`);
    } else if (fate?.kind === 'unstarted') reset('unstarted');
    else if (superseded.has(task_id) && (retriable || interrupted)) reset('changed');
    else if (interrupted) {
      if (!confirmInterrupted.includes(task_id)) unconfirmed.push(task_id);
      else if (keepPartial) plan.keep.push(task_id);
      else reset('asked');
    } else if (retry.includes(task_id)) reset('asked');
    else if (status === 'conflict') {
      if (!unresolved.has(task_id)) plan.resolved.push(task_id);
      else {
        problems.push(
          `The conflict in task ${task_id} is not resolved: ${unresolved.get(task_id)}. Resolve it, or run the task again with --retry ${task_id}. See ${conflict?.conflict_report_path}`,
        );
      }
    }
  }
  if (unconfirmed.length > 0) {
    problems.push(
      `Interrupted, with work that may be partial: task ${unconfirmed.join(', ')}. To start clean, with that work saved, pass --confirm-interrupted-tasks ${unconfirmed.join(' ')}. Add --keep-partial to land what is there.`,
    );
  }
  if (problems.length > 0) throw new Refusal(problems.map((message) => ({ message })));
  return plan;
}
