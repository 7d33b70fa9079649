import type { Agenda } from './agenda';
import type { Carry, EventOf, SetUp } from './events';
import type { RunSpec, RunTask } from './spec';
import type { ErrorType, HaltReason, PullRequest, TaskStatus } from './status';

export interface Reservation {
  usd: number;
  /** False until the task starts. */
  used: boolean;
  actualUSD: number | null;
}

export interface Failure {
  type: ErrorType;
  message: string;
  carry: Carry | null;
  job: string | null;
  /** The user resumed past it, so it no longer halts what does not depend on it. */
  seen: boolean;
}

export interface TaskState {
  task: RunTask;
  status: TaskStatus;
  /** How many times it has started. */
  attempt: number;
  retriesUsed: number;
  reservation: Reservation | null;
  overBudget: boolean;
  attemptUSD: number | null;
  earlierUSD: number | null;
  started: EventOf<'task.started'> | null;
  completed: EventOf<'task.completed'> | null;
  conflict: EventOf<'task.merge_conflict'> | null;
  failure: Failure | null;
  /** What the attempt before this one failed with. */
  lastFailure: Failure | null;
  /** Its commits on the feature branch. */
  landed: string[];
  startedAt: string | null;
  endedAt: string | null;
}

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
}

export const hasLanded = ({ status }: TaskState) => status === 'merged' || status === 'skipped';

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
