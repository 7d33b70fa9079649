import type { JobStatus } from '../../jobs/job';
import type { Reply } from '../core/events';

/** The whole of it stays in the job's own log. */
const LONGEST_ANSWER = 4000;

/** The closing report, with the fence that an agent may have put around it. */
const REPORT = /(```\w*\s*)?\{\s*"task_status"[^]*$/;

/** What the log keeps of a turn. Undefined where there is nothing to keep. */
export function replyIn(status: JobStatus): Reply | undefined {
  const { session } = status;
  if (status.state !== 'ended') return session && { session };
  const { report, deniedTools } = status;
  const answer = status.answer?.replace(REPORT, '').trim().slice(-LONGEST_ANSWER) || undefined;
  const denied_tools = deniedTools.length > 0 ? deniedTools : undefined;
  return (report ?? answer ?? session ?? denied_tools)
    ? { report, answer, session, denied_tools }
    : undefined;
}
