import { sep } from 'node:path';
import { messageOf } from '../../base/refusal';
import { execSync } from '../../platform/exec';
import type { JobEnd, AgentJob } from '../agent';
import { closingReportIn } from '../closing-report';
import type { Pricing } from '../pricing';
import { failure, type AgentError, type AgentIdentity } from './failures';
import { parseJsonLine } from './json-lines';
import { Meter } from './meter';
import type { Reporter } from './reporter';
import { Thread } from './thread';

const OUTPUT_LINES = 20;

/** One turn of an agent with a model: it talks, calls tools, uses tokens and gives a result. */
export class Transcript {
  readonly thread: Thread;
  readonly meter: Meter;
  private readonly deniedTools = new Set<string>();
  private finalMessage = '';
  private hasActed = false;
  private usedATool = false;
  private result: AgentError | 'done' | 'over-cap' | undefined;

  constructor(
    private readonly agent: AgentIdentity & { acp?: string[]; metered?: boolean },
    private readonly job: AgentJob,
    readonly report: Reporter,
    pricing: Pricing,
  ) {
    this.thread = new Thread(job.work, report);
    this.meter = new Meter(pricing, this.thread, report);
  }

  get hasResult(): boolean {
    return this.result !== undefined;
  }

  startAfresh(): void {
    this.thread.startAfresh();
    this.result = undefined;
  }

  began(session: string): void {
    this.thread.began(session, this.job.cwd);
    this.meter.count();
  }

  /** Makes a reader of stdout from a reader of the JSON events in it. */
  events<Event extends object>(read: (event: Event) => void) {
    return (line: string) => {
      const event = parseJsonLine<Event>(line);
      if (!event) return this.aside(line);
      try {
        read(event);
      } catch (error) {
        // Another version of the agent may shape an event differently, which is no reason to end it.
        this.report.note(`Planloom could not read this (${messageOf(error)}): ${line}`);
      }
    };
  }

  /** A line that is no event. A retry is shown, since it would otherwise look like a hang. */
  aside(line: string): void {
    if (/retrying|reconnecting/i.test(line)) this.report.say(line);
    else if (line.trim() && !/^\s+at /.test(line)) this.report.note(line);
  }

  said(text: string): void {
    if (!text.trim()) return;
    this.report.say(text.trim());
    this.answered(text);
  }

  answered(text: string): void {
    this.hasActed = true;
    this.finalMessage = text;
    this.report.answered(text);
  }

  called(tool: string, subject: unknown): void {
    this.hasActed = true;
    // A report closes a turn only if no work follows it.
    this.finalMessage = '';
    const shown = typeof subject === 'string' ? subject.replaceAll(this.job.cwd + sep, '') : '';
    this.report.say(`> ${tool} ${shown}`.trimEnd());
  }

  /** A tool that was allowed has run, with or without success. */
  ran(output = ''): void {
    this.usedATool = true;
    if (!output.trim()) return;
    const lines = output.trimEnd().split('\n');
    const skipped = lines.length - OUTPUT_LINES;
    const shown = skipped > 0 ? [`(${skipped} lines before)`, ...lines.slice(skipped)] : lines;
    this.report.note(shown.map((line) => `    ${line}`).join('\n'));
  }

  denied(tool: string, why = ''): void {
    if (why || !this.deniedTools.has(tool)) this.report.say(`Denied: ${tool}. ${why}`.trimEnd());
    this.deniedTools.add(tool);
    this.report.denied(tool);
  }

  conclude(result: AgentError | 'done' | 'over-cap'): void {
    this.result = result;
    const report = result === 'done' && closingReportIn(this.finalMessage);
    if (report) this.report.reported(report);
    // A program that fails to open its session exits, and is then started afresh.
    if (this.agent.acp || !this.thread.isOpening) this.report.concluded();
  }

  /** A turn that never got a reply cost nothing, and must not make the task's cost unknown. */
  close(): void {
    const wouldHaveTold = typeof this.result === 'object' || !this.thread.id || this.agent.metered;
    if (wouldHaveTold && !this.hasActed && this.meter.isUnused) this.meter.spent(0);
  }

  verdict(failedExit: string | null, stderr: string): JobEnd {
    const { agent, result } = this;
    if (result === 'over-cap') return { kind: 'over-cap' };
    if (typeof result === 'object') return failure(agent, result);
    if (!result || failedExit) {
      const exit = failedExit?.replace(agent.title, 'it') ?? 'it exited without a result';
      return failure(agent, { message: `${exit}. ${complaintIn(stderr)}`, otherwise: 'crash' });
    }
    if (!this.wasPowerless()) return { kind: 'succeeded' };
    return failure(agent, { message: [...this.deniedTools].join(', '), otherwise: 'tools-denied' });
  }

  /** Whether it claims a result although every tool was denied and nothing has changed. */
  private wasPowerless(): boolean {
    const { access, resume } = this.job.work;
    // A review needs no tool, and a later turn may have nothing left to do.
    if (this.deniedTools.size === 0 || this.usedATool || access === 'read-only' || resume)
      return false;
    if ((closingReportIn(this.finalMessage)?.task_status ?? 'done') !== 'done') return false;
    // A command can do its work, and only then run into the sandbox.
    const status = ['--no-optional-locks', 'status', '--porcelain'];
    return !execSync('git', status, { cwd: this.job.cwd, reject: false, timeout: 10_000 }).stdout;
  }
}

/** The cause is often followed by a stack trace or a page of help. */
function complaintIn(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => /^\S/.test(line));
  return lines.findLast((line) => /error|unknown/i.test(line)) ?? lines.slice(-3).join(' ');
}
