import { messageOf } from '../../base/refusal';
import { RunnerError } from '../../jobs/job';
import type { ErrorType } from '../core/events';
import { fromWorktree } from '../core/outcomes';
import type { Failure, TaskState } from '../core/task';

/** An error that fails one task. Apart from `Stopped`, any other error halts the run. */
export class TaskFailure extends Error {
  readonly failure: Failure;

  constructor(type: ErrorType, message: string, details: Partial<Failure> = {}) {
    super(message);
    this.failure = { kind: 'failure', type, message, ...details };
  }
}

/** Thrown when a halt or a command interrupts a step. */
export class Stopped extends Error {}

/** A failure from which an automatic retry can continue, with what the task's worktree holds. */
export const fixable = (task: TaskState, message: string, checks?: string[]) =>
  new TaskFailure('other', message, { carry: fromWorktree(task), checks });

/** Rethrows a full disk or a broken runner, since the task is not to blame and a resume can repeat the step. */
export function asTaskFailure(error: unknown, type: ErrorType): TaskFailure {
  if (error instanceof TaskFailure) return error;
  const diskIsFull = /ENOSPC|EDQUOT|No space left|quota exceeded/i.test(messageOf(error));
  if (diskIsFull || error instanceof Stopped || error instanceof RunnerError) throw error;
  return new TaskFailure(type, messageOf(error));
}
