import { sep } from 'node:path';
import type { JobEnd, AgentJob } from '../agent';
import { Ledger, type Pricing, type Tokens } from '../pricing';
import { failure, type AgentError, type AgentIdentity } from './failures';
import { parseJsonLine } from './json-lines';

/** What an adapter tells the supervisor as it reads its agent's output. */
export interface Reporter {
  /** For the log, and shown as what the agent did last. */
  say(text: string): void;
  /** For the log alone. */
  note(text: string): void;
  /** The cost so far. When some of it has no price, it counts against the cap but shows as unknown. */
  spent(usd: number, complete?: boolean): void;
  denied(tool: string): void;
  answered(text: string): void;
  /** The agent has given its result, so there is no need to wait long for it to exit. */
  concluded(): void;
}

const OUTPUT_LINES = 20;

/** What the built-in agents have in common: they talk, call tools, use tokens and give a result. */
export class Transcript {
  private readonly ledger: Ledger;
  private readonly deniedTools = new Set<string>();
  private usedATool = false;
  private result: AgentError | 'done' | 'over-cap' | undefined;

  constructor(
    private readonly agent: AgentIdentity,
    private readonly job: AgentJob,
    readonly report: Reporter,
    pricing: Pricing,
  ) {
    this.ledger = new Ledger(pricing);
  }

  /** Makes a reader of stdout from a reader of the JSON events in it. */
  events<Event extends object>(read: (event: Event) => void) {
    return (line: string) => {
      const event = parseJsonLine<Event>(line);
      if (!event) return this.aside(line);
      try {
        read(event);
      } catch {
        // Another version of the agent may shape an event differently, which is no reason to end it.
        this.report.note(`Planloom could not read this: ${line}`);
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
    this.report.answered(text);
  }

  called(tool: string, subject: unknown): void {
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

  used(reply: string, model: string, tokens: Tokens): void {
    this.ledger.record(reply, model, tokens);
    this.report.spent(...this.ledger.total());
  }

  usedInAll(totals: Map<string, Tokens>): void {
    this.ledger.settle(totals);
    this.report.spent(...this.ledger.total());
  }

  conclude(result: AgentError | 'done' | 'over-cap'): void {
    this.result = result;
    this.report.concluded();
  }

  verdict(failedExit: string | null, stderr: string): JobEnd {
    const { agent, result } = this;
    if (result === 'over-cap') return { kind: 'over-cap' };
    if (typeof result === 'object') {
      // Gemini CLI gives the status only in the error that it dumps.
      const dumped = [...stderr.matchAll(/^\s*status: (\d{3})\b/gm)].at(-1)?.[1];
      return failure(agent, { status: Number(dumped), ...result });
    }
    if (!result || failedExit) {
      const exit = failedExit?.replace(agent.title, 'it') ?? 'it exited without a result';
      return failure(agent, { message: `${exit}. ${complaintIn(stderr)}`, otherwise: 'crash' });
    }
    // A review needs no tool, so its answer stands.
    if (this.deniedTools.size > 0 && !this.usedATool && this.job.work.access !== 'read-only') {
      return failure(agent, {
        message: [...this.deniedTools].join(', '),
        otherwise: 'tools-denied',
      });
    }
    return { kind: 'succeeded' };
  }
}

/** The cause is often followed by a stack trace or a page of help. */
function complaintIn(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => /^\S/.test(line));
  return lines.findLast((line) => /error|unknown/i.test(line)) ?? lines.slice(-3).join(' ');
}
