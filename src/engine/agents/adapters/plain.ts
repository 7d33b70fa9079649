import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { posixShell, throughShell } from '../../platform/shell';
import type { JobEnd, AgentJob } from '../agent';
import { withRole } from '../prompt';
import type { Session } from './adapter';
import { parseJsonLine } from './json-lines';
import type { Reporter } from './transcript';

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
  return { steps, read: (line) => readCost(line, report) || report.say(line) };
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
      if (readCost(line, report)) return;
      report.say(line);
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

function readCost(line: string, report: Reporter): boolean {
  const cost = line.includes('cost_usd') && parseJsonLine<{ cost_usd?: unknown }>(line)?.cost_usd;
  if (typeof cost !== 'number' || !Number.isFinite(cost) || cost < 0) return false;
  report.spent(cost);
  report.note(line);
  return true;
}
