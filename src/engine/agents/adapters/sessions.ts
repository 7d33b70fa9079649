import type { Job } from '../job';
import { loadPricing } from '../pricing';
import { withRole } from '../prompt';
import type { Reporter, Session } from './adapter';
import { BUILT_IN } from './built-in';
import { commandLineSession, commandSession, shellSession } from './plain';
import { Transcript } from './transcript';

export async function openSession(
  job: Job,
  env: NodeJS.ProcessEnv,
  report: Reporter,
): Promise<Session> {
  const { work } = job;
  if (work.kind === 'command-line') return commandLineSession(work.line, report);
  if (work.agent === 'shell') return shellSession({ ...job, work }, report);
  const agent = BUILT_IN.get(work.agent);
  if (!agent) return commandSession({ ...job, work }, report);

  const { command = [work.agent], model, prices } = work.settings;
  const transcript = new Transcript(agent, { ...job, work }, report, await loadPricing(prices));
  const { args, ...session } = agent.start({ ...job, work }, transcript, env);
  const argv = [...command, ...args, ...(model ? ['--model', model] : [])];
  return {
    steps: [{ label: agent.title, argv, stdin: withRole(work) }],
    readError: (line) => transcript.aside(line),
    verdict: (failedExit, stderr) => transcript.verdict(failedExit, stderr),
    ...session,
  };
}
