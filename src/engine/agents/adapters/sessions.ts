import type { AgentJob } from '../agent';
import { loadPricing } from '../pricing';
import { withRole } from '../prompt';
import type { Session } from './adapter';
import { BUILT_IN } from './built-in';
import { commandSession, shellSession } from './plain';
import { Transcript, type Reporter } from './transcript';

export async function openSession(
  job: AgentJob,
  env: NodeJS.ProcessEnv,
  report: Reporter,
): Promise<Session> {
  const { work } = job;
  if (work.agent === 'shell') return shellSession(job, report);
  const agent = BUILT_IN.get(work.agent);
  if (!agent) return commandSession(job, report);

  const { command = [work.agent], model, prices } = work.settings;
  const transcript = new Transcript(agent, job, report, await loadPricing(prices));
  const { args, ...session } = agent.start(job, transcript, env);
  const argv = [...command, ...args, ...(model ? ['--model', model] : [])];
  return {
    steps: [{ label: agent.title, argv, stdin: withRole(work) }],
    readError: (line) => transcript.aside(line),
    verdict: (failedExit, stderr) => transcript.verdict(failedExit, stderr),
    ...session,
  };
}
