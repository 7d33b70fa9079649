import type { Agenda } from './agenda';
import type { EventOf, Logged, SetUp } from './events';
import type { RunSpec } from './spec';
import type { HaltReason, PullRequest, TaskStatus } from './status';
import type { TaskState } from './task-state';

export { hasLanded, type TaskState } from './task-state';

export interface RunState {
  run: string;
  seq: number;
  spec: RunSpec;
  planCopy: string;
  /** The run's state folder, where it was made. */
  statePath: string;
  worktreesPath: string;
  /** In plan order. */
  tasks: Map<string, TaskState>;
  agenda: Agenda;
  /** Tasks that had started when a changed plan dropped or rewrote them. */
  dropped: TaskState[];
  tipSha: string;
  /** A move of the branch that was announced and not yet confirmed. */
  moving: EventOf<'run.branch_moving'> | null;
  /** A merge into the base branch that has begun. */
  merging: Logged<EventOf<'run.merging'>> | null;
  /** The latest commit that was merged into the base branch. */
  mergedSha: string | null;
  /** The commit beneath the run's first: its base, until a merge has caught up with that. */
  forkSha: string;
  spentUSD: number;
  reservedUSD: number;
  halt: { reason: HaltReason; message: string } | null;
  outcome: 'halted' | 'succeeded' | null;
  startedAt: string;
  endedAt: string | null;
  setUps: Map<string, SetUp>;
  saved: EventOf<'run.work_saved'>[];
  builtBranches: Map<string, string>;
  pullRequests: PullRequest[];
  notes: string[];
  /** No new task starts until a resume. */
  pausing: boolean;
  /** The only tasks that may start, until the run has paused after them. */
  only: Set<string> | null;
  /** Whether some task has been asked for more after it had landed. */
  hasFollowUps: boolean;
  /** Each command that has been answered: with why it was refused, or else null. */
  commands: Map<string, string | null>;
}

export function taskIn(state: RunState, id: string): TaskState {
  const found = state.tasks.get(id);
  if (!found) throw new Error(`Run ${state.run} has no task ${id}.`);
  return found;
}

export const needsOf = (state: RunState, { task }: TaskState) =>
  task.needs.map(({ id }) => taskIn(state, id));

export const tasksWith = (state: RunState, ...statuses: TaskStatus[]) =>
  [...state.tasks.values()].filter(({ status }) => statuses.includes(status));

export const everyTaskEver = (state: RunState) => [...state.tasks.values(), ...state.dropped];
