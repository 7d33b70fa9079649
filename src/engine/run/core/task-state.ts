import type { Carry, EventOf } from './events';
import type { RunTask } from './spec';
import type { ErrorType, TaskStatus } from './status';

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

export const hasLanded = ({ status }: TaskState) => status === 'merged' || status === 'skipped';
