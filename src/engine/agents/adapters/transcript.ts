import { sep } from 'node:path';
import { messageOf } from '../../base/refusal';
import { execSync } from '../../platform/exec';
import type { AgentJob, AgentSession, AgentWork, ClosingReport, JobEnd } from '../agent';
import { closingReportIn } from '../closing-report';
import type { Ledger, Tokens } from '../pricing';
import { withRole } from '../prompt';
import { failure, type AgentError, type AgentIdentity } from './failures';
import { parseJsonLine } from './json-lines';

/** What an adapter tells the supervisor as it reads its agent's output. */
export interface Reporter {
  /** Logs the text and shows it as the agent's latest activity. */
  say(text: string): void;
  /** Only logs the text. */
  note(text: string): void;
  /**
   * Reports the job's cost so far. An incomplete cost counts against the cap but is shown as
   * unknown.
   */
  spent(usd: number, complete?: boolean): void;
  /** The tokens of the whole attempt so far, those of its earlier turns included. */
  usedTokens(tokens: number): void;
  inSession(session: AgentSession): void;
  denied(tool: string): void;
  answered(text: string): void;
  reported(report: ClosingReport): void;
  /** The agent has given its result, so there is no need to wait long for it to exit. */
  concluded(): void;
}

/** Tracks the agent session that a turn belongs to, which decides the prompt that it gets. */
class Thread {
  /** When this turn began. Older entries in the agent's session files belong to earlier turns. */
  private readonly since = new Date().toISOString();
  private session: AgentSession | undefined;

  /** `work.resume` is cleared if the session cannot be resumed. */
  constructor(
    public work: AgentWork,
    private readonly report: Reporter,
  ) {}

  get prompt(): string {
    // A leading `/` or `$` would be taken for one of the agent's own commands.
    return this.work.resume?.message.replace(/^(?=\s*[/$])/, 'Message: ') ?? withRole(this.work);
  }

  get id(): string | undefined {
    return this.session?.id;
  }

  get resumed(): AgentSession | undefined {
    return this.work.resume?.session;
  }

  /** Whether a session is being resumed and has not opened yet. */
  get isOpening(): boolean {
    return this.resumed !== undefined && !this.session;
  }

  isOfThisTurn = (timestamp = '') => !this.resumed || timestamp >= this.since;

  startAfresh(): void {
    this.report.say('Its session cannot be continued, so a new one gets the exchange so far.');
    this.work = { ...this.work, resume: undefined };
  }

  began(id: string, folder: string): void {
    this.session ??= { ...this.resumed, id, folder };
    this.remember({});
  }

  /** Records facts about the session, which the next turn receives. */
  remember(facts: Partial<AgentSession>): void {
    if (this.session) this.report.inSession(Object.assign(this.session, facts));
  }
}

/**
 * Counts one turn's tokens and cost, and reports them to the supervisor, which enforces the caps.
 */
class Meter {
  private readonly earlierTokens: number;
  private moreTokens = 0;
  private hasSpent = false;

  /** With `pricesItself`, the agent enforces the cap and gives the cost when its turn ends. */
  constructor(
    private readonly ledger: Ledger,
    private readonly pricesItself: boolean,
    private readonly thread: Thread,
    private readonly report: Reporter,
  ) {
    this.earlierTokens = thread.resumed?.tokens ?? 0;
    this.count();
  }

  get isUnused(): boolean {
    return !this.hasSpent && this.moreTokens === 0;
  }

  spent(usd: number, complete = true): void {
    this.hasSpent = true;
    this.report.spent(usd, complete);
  }

  used(reply: string, model: string, tokens: Tokens): void {
    this.ledger.record(reply, model, tokens);
    this.count();
    this.spent(...this.ledger.total(!this.pricesItself));
  }

  /**
   * Records the agent's final totals for this turn. `usd` is its own cost figure, if that is to be
   * used.
   */
  usedInAll(totals: Map<string, Tokens>, usd?: number): void {
    this.ledger.reconcile(totals);
    this.count();
    if (usd === undefined) this.spent(...this.ledger.total());
    else this.spent(usd);
  }

  /**
   * Records the agent's own cost for an interrupted turn. It may omit the reply that was in
   * progress.
   */
  pricedAt(usd: number): void {
    this.spent(Math.max(usd, this.ledger.total(false)[0]));
  }

  /** Counts tokens that cannot be priced, since neither their model nor their kind is known. */
  usedAtLeast(tokens: number): void {
    this.moreTokens += tokens;
    this.count();
  }

  /** Reports the tokens of the whole attempt, including those of a session that was replaced. */
  count(): void {
    const tokens = this.earlierTokens + this.ledger.tokens() + this.moreTokens;
    this.thread.remember({ tokens });
    this.report.usedTokens(tokens);
  }
}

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
    private readonly agent: AgentIdentity & {
      acp?: string[];
      metered?: boolean;
      pricesItself?(model: string | undefined): boolean;
    },
    private readonly job: AgentJob,
    readonly report: Reporter,
    ledger: Ledger,
  ) {
    this.thread = new Thread(job.work, report);
    const pricesItself = agent.pricesItself?.(job.work.settings.model) ?? false;
    this.meter = new Meter(ledger, pricesItself, this.thread, report);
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

  /** Wraps a handler of JSON events so that it takes lines of stdout. */
  events<Event extends object>(read: (event: Event) => void) {
    return (line: string) => {
      const event = parseJsonLine<Event>(line);
      if (!event) return this.aside(line);
      try {
        read(event);
      } catch (error) {
        // Another version of the agent may format an event differently, which should not end the
        // job.
        this.report.note(`Planloom could not read this (${messageOf(error)}): ${line}`);
      }
    };
  }

  /**
   * Logs a line that is not an event. A retry is shown, since it would otherwise look like a hang.
   */
  aside(line: string): void {
    if (/retrying|reconnecting/i.test(line)) this.report.say(line);
    else if (line.trim() && !/^\s+at /.test(line)) this.report.note(line);
  }

  said(text: string): void {
    if (!text.trim()) return;
    // A reply that opens with JSON, a tag or a fence is meant for Planloom, and is no activity to show.
    this.report[/^\s*(\{|<\w+>|```)/.test(text) ? 'note' : 'say'](text.trim());
    this.answered(text);
  }

  answered(text: string): void {
    this.hasActed = true;
    this.finalMessage = text;
    this.report.answered(text);
  }

  called(tool: string, subject: unknown): void {
    this.hasActed = true;
    // A closing report counts only if no tool call follows it.
    this.finalMessage = '';
    const shown = typeof subject === 'string' ? subject.replaceAll(this.job.cwd + sep, '') : '';
    this.report.say(`> ${tool} ${shown}`.trimEnd());
  }

  /** Records that an allowed tool has run, whether or not it succeeded. */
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
    // An agent that fails to resume its session exits and is restarted, so its job is not over yet.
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
      return failure(agent, { message: `${exit}. ${errorLineIn(stderr)}`, otherwise: 'crash' });
    }
    if (!this.wasDeniedEverything()) return { kind: 'succeeded' };
    return failure(agent, { message: [...this.deniedTools].join(', '), otherwise: 'tools-denied' });
  }

  /** Whether the agent claims success although every tool was denied and nothing has changed. */
  private wasDeniedEverything(): boolean {
    const { access, resume } = this.job.work;
    // A review needs no tool, and a later turn may have nothing left to do.
    if (this.deniedTools.size === 0 || this.usedATool || access === 'read-only' || resume)
      return false;
    if ((closingReportIn(this.finalMessage)?.task_status ?? 'done') !== 'done') return false;
    // A command can change files before the sandbox denies it, so the worktree is checked too.
    const status = ['--no-optional-locks', 'status', '--porcelain'];
    return !execSync('git', status, { cwd: this.job.cwd, reject: false, timeout: 10_000 }).stdout;
  }
}

/** Finds the error in stderr, where it is often followed by a stack trace or a page of help. */
function errorLineIn(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => /^\S/.test(line));
  return lines.findLast((line) => /error|unknown/i.test(line)) ?? lines.slice(-3).join(' ');
}
