import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fields } from '../../base/json';
import { posixShell, throughShell } from '../../platform/shell';
import type { AgentJob, ClosingReport, JobEnd } from '../agent';
import { closingReportIn } from '../closing-report';
import { withRole } from '../prompt';
import type { Session } from './adapter';
import { parseJsonLine } from './json-lines';
import type { Reporter } from './reporter';

export function commandLineSession(line: string, report: Reporter): Session {
  report.spent(0);
  return {
    steps: [{ label: 'The command', ...throughShell(line) }],
    read: (output) => report.say(output),
  };
}

export function shellSession({ folder, work }: AgentJob, report: Reporter): Session {
  report.spent(0);
  if (work.scripts.length === 0) report.say('The task has no sh or bash code block to run.');
  const steps = work.scripts.map(({ language, code }, index) => {
    const file = join(folder, `block-${index + 1}.${language}`);
    writeFileSync(file, `${code.replaceAll('\r\n', '\n')}\n`);
    return { label: `Code block ${index + 1}`, argv: [posixShell(language), '-e', file] };
  });
  return { steps, read: (line) => readData(line, report) || report.say(line) };
}

const LONGEST_ANSWER = 100_000;

export function commandSession({ work }: AgentJob, report: Reporter): Session {
  const { command = [], args = [] } = work.settings;
  if (command.length === 0) throw new Error(`The agent "${work.agent}" has no command.`);
  let answer = '';
  return {
    steps: [
      { label: `The agent "${work.agent}"`, argv: [...command, ...args], stdin: withRole(work) },
    ],
    env: { PLANLOOM_ACCESS: work.access, PLANLOOM_ROLE: work.role ?? undefined },
    read(line) {
      const data = readData(line, report);
      if (!data) report.say(line);
      if (data === 'cost') return;
      answer += `${line}\n`;
      if (answer.length > 2 * LONGEST_ANSWER) answer = answer.slice(-LONGEST_ANSWER);
      report.answered(answer);
    },
  };
}

/** The verdict on a program that tells nothing but its exit code. */
export function plainVerdict(failedExit: string | null, stderr: string): JobEnd {
  if (failedExit === null) return { kind: 'succeeded' };
  const lastWords = stderr.trimEnd().split('\n').at(-1);
  const message = lastWords ? `${failedExit}: ${lastWords}` : `${failedExit}.`;
  return { kind: 'failed', cause: 'crash', message };
}

/** Takes a line that holds the cost so far, a closing report, or both. */
function readData(line: string, report: Reporter): 'cost' | 'report' | undefined {
  const fields = /cost_usd|task_status/.test(line) ? parseJsonLine<Fields>(line) : undefined;
  const cost = fields?.cost_usd;
  const isCost = typeof cost === 'number' && Number.isFinite(cost) && cost >= 0;
  const closing = (fields?.task_status ? closingReportIn(line) : undefined) ?? brokenReport(line);
  if (!isCost && !closing) return undefined;
  if (isCost) report.spent(cost);
  if (closing) report.reported(closing);
  report.note(line);
  return closing ? 'report' : 'cost';
}

/** A line that was meant as a report must not pass for none, which would mean `done`. */
function brokenReport(line: string): ClosingReport | undefined {
  if (!/^\s*(\{.*)?"task_status"\s*:/.test(line)) return undefined;
  const rule = 'It must be one line of JSON, whose task_status is done, question or blocked';
  const message = `Its closing report cannot be read. ${rule}:\n${line.trim()}`;
  return { task_status: 'blocked', message, concerns: [] };
}
