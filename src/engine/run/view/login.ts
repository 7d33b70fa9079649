import { dirname } from 'node:path';
import { readJob } from '../../jobs/watch';
import type { TaskView } from './run-view';

/** Whether the task failed because its agent is not logged in. Only its job's record has the cause. */
export function lacksLogin({ errorType, agentLog }: TaskView): boolean {
  if (errorType !== 'other' || !agentLog) return false;
  const job = readJob(dirname(agentLog));
  return job.state === 'ended' && job.end.kind === 'failed' && job.end.cause === 'not-logged-in';
}
