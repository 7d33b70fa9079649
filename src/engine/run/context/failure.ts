import { messageOf } from '../../base/refusal';
import { RunnerError } from '../../jobs/job';
import { fullDiskAmong } from '../../platform/disk';
import type { Ending } from '../core/completion';
import type { Carry, Event, Verified } from '../core/events';
import type { TaskState } from '../core/state';
import type { ErrorType } from '../core/status';
import type { Run } from './run';

/** The task cannot be called done. Any other error means that the engine cannot go on. */
export class TaskFailure extends Error {
  constructor(
    readonly type: ErrorType,
    message: string,
    readonly details: { carry?: Carry; job?: string; verified?: Verified } = {},
  ) {
    super(message);
  }
}

/** A halt or a command cut this short. */
export class Stopped extends Error {}

/** Lets `retries` go on from what the task's worktree holds. */
export const carryOn = ({ started }: TaskState) => ({
  carry: started ? { base_sha: started.base_sha, tip_sha: null } : undefined,
});

/** A full disk or a failed runner is no fault of the task's: it is left as it is, for a resume. */
export function asTaskFailure(error: unknown, type: ErrorType): TaskFailure {
  if (error instanceof TaskFailure) return error;
  const diskIsFull = /ENOSPC|EDQUOT|No space left|quota exceeded/i.test(messageOf(error));
  if (diskIsFull || error instanceof Stopped || error instanceof RunnerError) throw error;
  return new TaskFailure(type, messageOf(error));
}

export const fullDiskOf = ({ repository, folder, state }: Run) =>
  fullDiskAmong(repository.commonDir, folder, state.worktreesPath);

/** The event for a step after the agent. On a full disk it throws, so that a resume repeats the step. */
export function failed(run: Run, task: TaskState, failure: TaskFailure, ending: Ending) {
  const problem = fullDiskOf(run);
  if (problem) throw new Error(problem);
  return failureEvent(task, failure, ending, (text) => run.secrets.hide(text));
}

export const failureEvent = (
  { task }: TaskState,
  failure: TaskFailure,
  ending: Ending,
  hideSecrets: (text: string) => string,
): Event => ({
  event: 'task.failed',
  task_id: task.id,
  error_type: failure.type,
  error_message: hideSecrets(failure.message),
  ...ending,
  ...failure.details,
});
