import type { AnyMessage } from '@agentclientprotocol/sdk';
import type { AgentJob } from '../agent';
import { loadPricing } from '../pricing';
import type { AcpTurn } from './acp/client';
import type { Launch, Session, Step } from './adapter';
import { agentFor, SHELL, unsetFor } from './known';
import { commandSession, shellSession } from './plain';
import type { Reporter } from './reporter';
import { Transcript } from './transcript';

export async function openSession(
  job: AgentJob,
  env: NodeJS.ProcessEnv,
  report: Reporter,
): Promise<Session> {
  const { agent: name, settings } = job.work;
  const agent = agentFor(name, settings);
  if (!agent) return name === SHELL ? shellSession(job, report) : commandSession(job, report);

  const transcript = new Transcript(agent, job, report, await loadPricing(settings.prices));
  const { folder = job.cwd } = transcript.thread.resumed ?? {};
  if (folder !== job.cwd && !agent.movesSessions) transcript.startAfresh();
  const start = (): Launch =>
    agent.start?.({ ...job, work: transcript.thread.work }, transcript, env) ?? {
      args: settings.args ?? [],
    };
  const command = settings.command ?? [agent.program];
  let launch = start();
  const session: Omit<Session, 'steps'> = {
    env: { ...unsetFor(agent, env), ...launch.env },
    read: (line) => launch.read?.(line),
    readError: (line) => (launch.readError ? launch.readError(line) : transcript.aside(line)),
    poll: () => launch.poll?.(),
    close() {
      launch.poll?.();
      launch.close?.();
      transcript.close();
    },
    verdict: (failedExit, stderr) => transcript.verdict(failedExit, stderr),
  };
  if (agent.acp) {
    const acp = agent.acp.filter((arg) => !command.includes(arg));
    // The SDK is slow to load, and most jobs have no use for it.
    const { AcpTurn } = await import('./acp/client');
    const turn = new AcpTurn(agent, job, transcript, launch);
    const step = { label: agent.title, argv: [...command, ...acp, ...launch.args] };
    return overAcp(session, step, turn, transcript);
  }

  const step = (): Step => ({
    label: agent.title,
    argv: [...command, ...launch.args],
    stdin: transcript.thread.prompt,
    orElse() {
      if (!transcript.thread.isOpening) return undefined;
      transcript.startAfresh();
      launch = start();
      return step();
    },
  });
  return { ...session, steps: [step()] };
}

function overAcp(
  session: Omit<Session, 'steps'>,
  step: Step,
  turn: AcpTurn,
  transcript: Transcript,
): Session {
  return {
    ...session,
    steps: [{ ...step, stdin: (input) => turn.talk(input) }],
    read: transcript.events<AnyMessage>((message) => turn.receive(message)),
    cancel: () => turn.cancel(),
    close() {
      turn.close();
      session.close?.();
    },
    // How it leaves once its turn is over says nothing about the turn.
    verdict: (failedExit, stderr) =>
      transcript.verdict(transcript.hasResult ? null : failedExit, stderr),
  };
}
