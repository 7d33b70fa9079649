import { Refusal } from '../../base/refusal';
import type { Event, Reply } from './events';
import { keepsProgress } from './fresh-task';
import { GO_ON } from './messages';
import type { RunSpec } from './spec';
import type { RunState } from './state';

export interface ResumeChoices {
  /** Failed or conflicting tasks to run again, on the new tip. */
  retry?: string[];
  confirmInterrupted?: string[];
  /** Interrupted or failed tasks that carry on, with their session and their files. */
  goOn?: string[];
  /** Land what the confirmed tasks left, rather than start them clean. */
  keepPartial?: boolean;
}

/** What became of a task that the log last saw running. */
export type Fate =
  | { kind: 'adoptable' }
  | { kind: 'unstarted' }
  | { kind: 'interrupted'; costUSD: number | null; reply?: Reply };

export interface Findings {
  fates: Map<string, Fate>;
  /** For each conflict that is not resolved, what is missing. */
  unresolved: Map<string, string>;
  /** Tasks that a newly approved plan starts afresh, so that nobody need be asked about them. */
  superseded: Set<string>;
  /** Set when commands bring the resume about: the tasks that they name. The rest stay as they are. */
  commanded?: Set<string>;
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

export const interruption = (
  task_id: string,
  { costUSD, reply }: Fate & { kind: 'interrupted' },
): Event => ({
  event: 'task.interrupted',
  task_id,
  actual_cost_usd: costUSD,
  reply,
});

/** Applies the user's choices, and refuses while a task still needs one. */
export function planResume(
  state: RunState,
  { fates, unresolved, superseded, commanded }: Findings,
  { retry = [], confirmInterrupted = [], keepPartial = false, goOn = [] }: ResumeChoices,
): ResumePlan {
  const plan: ResumePlan = { events: [], keep: [], resolved: [] };
  const problems = [...retry, ...confirmInterrupted, ...goOn]
    .filter((id) => !state.tasks.has(id))
    .map((id) => `Run ${state.run} has no task ${id}.`);
  const unconfirmed: string[] = [];

  for (const [task_id, { status, conflict, accepted }] of state.tasks) {
    const fate = fates.get(task_id);
    const reset = (reason: 'asked' | 'unstarted' | 'changed') =>
      plan.events.push({ event: 'task.reset', task_id, reason });
    const interrupted = status === 'interrupted' || fate?.kind === 'interrupted';
    const retriable = status === 'failed' || status === 'conflict' || status === 'waiting';
    if (fate?.kind === 'interrupted') {
      plan.events.push(interruption(task_id, fate));
    }

    if (retry.includes(task_id) && !retriable && !interrupted) {
      problems.push(`Task ${task_id} is ${status}, so there is nothing to retry.`);
    } else if (goOn.includes(task_id) && !interrupted && status !== 'failed') {
      problems.push(`Task ${task_id} is ${status}, so there is nothing to carry on.`);
    } else if (fate?.kind === 'unstarted') reset('unstarted');
    else if (superseded.has(task_id) && (retriable || interrupted)) reset('changed');
    else if (goOn.includes(task_id)) {
      plan.events.push({ event: 'task.told', task_id, cause: 'user', message: GO_ON });
    } else if (commanded?.has(task_id) || (accepted && !retry.includes(task_id))) continue;
    else if (interrupted) {
      if (!confirmInterrupted.includes(task_id)) {
        if (!commanded) unconfirmed.push(task_id);
      } else if (keepPartial && !retry.includes(task_id)) plan.keep.push(task_id);
      else reset('asked');
    } else if (retry.includes(task_id)) reset('asked');
    else if (status === 'conflict' && !commanded) {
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
      `Interrupted, with work that may be partial: task ${unconfirmed.join(', ')}. To carry on where each stopped, pass --go-on ${unconfirmed.join(' ')}. To start clean, with that work saved, pass --confirm-interrupted-tasks ${unconfirmed.join(' ')}. Add --keep-partial to land what is there.`,
    );
  }
  if (problems.length > 0) throw new Refusal(problems.map((message) => ({ message })));
  return plan;
}
