import type { Job } from '../job';
import type { Reporter, Session } from './adapter';
import { commandLineSession, commandSession, shellSession } from './plain';

export async function openSession(job: Job, report: Reporter): Promise<Session> {
  const { work } = job;
  if (work.kind === 'command-line') return commandLineSession(work.line, report);
  if (work.agent === 'shell') return shellSession({ ...job, work }, report);
  return commandSession({ ...job, work }, report);
}
