import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AnyMessage } from '@agentclientprotocol/sdk';
import type { Fields } from '../../base/json';
import { SEARCH_ONLY_PATH } from '../../platform/exec';
import { posixShell, throughShell } from '../../platform/shell';
import { LONGEST_ANSWER, type AgentJob, type JobEnd } from '../agent';
import { reportInLine } from '../closing-report';
import { Ledger, loadPricing, loadStandIns } from '../pricing';
import { withRole } from '../prompt';
import type { Launch, Session, Step } from './adapter';
import { parseJsonLine } from './json-lines';
import { agentFor, SHELL, unsetFor } from './known';
import { Transcript, type Reporter } from './transcript';

export function commandLineSession(line: string, report: Reporter): Session {
  report.spent(0);
  return {
    steps: [{ label: 'The command', ...throughShell(line) }],
    read: (output) => report.say(output),
    verdict(exit, stderr) {
      const end = plainVerdict(exit, stderr);
      return end.kind === 'failed' && exit ? { ...end, exit } : end;
    },
  };
}

function shellSession({ folder, work }: AgentJob, report: Reporter): Session {
  report.spent(0);
  if (work.scripts.length === 0) report.say('The task has no sh or bash code block to run.');
  const steps = work.scripts.map(({ language, code }, index) => {
    const file = join(folder, `block-${index + 1}.${language}`);
    writeFileSync(file, `${code.replaceAll('\r\n', '\n')}\n`);
    return { label: `Code block ${index + 1}`, argv: [posixShell(language), '-e', file] };
  });
  return {
    steps,
    read: (line) => readData(line, report) || report.say(line),
    readError: errorReader(report),
  };
}

function commandSession({ work }: AgentJob, report: Reporter): Session {
  const { command = [], args = [] } = work.settings;
  if (command.length === 0) throw new Error(`The agent "${work.agent}" has no command.`);
  let answer = '';
  return {
    steps: [
      { label: `The agent "${work.agent}"`, argv: [...command, ...args], stdin: withRole(work) },
    ],
    env: { PLANLOOM_ACCESS: work.access, PLANLOOM_ROLE: work.role ?? undefined },
    readError: errorReader(report),
    read(line) {
      const data = readData(line, report);
      if (!data) report.say(line);
      if (data === 'cost') return;
      answer += `${line}\n`;
      // What is kept is still over the limit, so that its reader can tell that it is not whole.
      if (answer.length > 4 * LONGEST_ANSWER) answer = answer.slice(-2 * LONGEST_ANSWER);
      report.answered(answer);
    },
  };
}

/** Decides how a job ended when its program reports only an exit code. */
export function plainVerdict(failedExit: string | null, stderr: string): JobEnd {
  if (failedExit === null) return { kind: 'succeeded' };
  const lastWords = stderr.trimEnd().split('\n').at(-1);
  const message = lastWords ? `${failedExit}: ${lastWords}` : `${failedExit}.`;
  return { kind: 'failed', cause: 'crash', message };
}

/** Reads a line that contains the cost so far, a closing report, or both. */
function readData(line: string, report: Reporter): 'cost' | 'report' | undefined {
  const fields = line.includes('cost_usd') ? parseJsonLine<Fields>(line) : undefined;
  const cost = fields?.cost_usd;
  const isCost = typeof cost === 'number' && Number.isFinite(cost) && cost >= 0;
  const closing = reportInLine(line);
  if (!isCost && !closing) return undefined;
  if (isCost) report.spent(cost);
  if (closing) report.reported(closing);
  report.note(line);
  return closing ? 'report' : 'cost';
}

/**
 * Reads stderr too for a closing report, so that a script that reports `blocked` there is not done.
 */
const errorReader = (report: Reporter) => (line: string) => {
  const closing = reportInLine(line);
  if (closing && closing.task_status !== 'done') report.reported(closing);
  report.say(line);
};

export async function openSession(
  job: AgentJob,
  env: NodeJS.ProcessEnv,
  report: Reporter,
): Promise<Session> {
  const { agent: name, settings } = job.work;
  const agent = agentFor(name, settings);
  if (!agent) return name === SHELL ? shellSession(job, report) : commandSession(job, report);

  // Only a dollar cap needs a stand-in price. Without one, an unknown price stays unknown.
  const needsFigure = job.capUSD !== null && agent.metered && !settings.prices;
  const standIns = needsFigure ? await loadStandIns(agent.vendor) : undefined;
  const ledger = new Ledger(await loadPricing(settings.prices), standIns);
  const transcript = new Transcript(agent, job, report, ledger);
  const { folder = job.cwd } = transcript.thread.resumed ?? {};
  if (folder !== job.cwd && !agent.movesSessions) transcript.startAfresh();
  const start = (): Launch =>
    agent.start?.({ ...job, work: transcript.thread.work }, transcript, env) ?? {
      args: settings.args ?? [],
    };
  const command = settings.command ?? [agent.program];
  let launch = start();
  const session: Omit<Session, 'steps'> = {
    env: { ...unsetFor(agent, env), ...SEARCH_ONLY_PATH, ...launch.env },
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
    const argv = [...command, ...acp, ...launch.args];
    return {
      ...session,
      steps: [{ label: agent.title, argv, stdin: (input) => turn.talk(input) }],
      read: transcript.events<AnyMessage>((message) => turn.receive(message)),
      cancel: () => turn.cancel(),
      close() {
        turn.close();
        session.close?.();
      },
      // Once the turn has a result, the process's exit code is ignored.
      verdict: (failedExit, stderr) =>
        transcript.verdict(transcript.hasResult ? null : failedExit, stderr),
    };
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
