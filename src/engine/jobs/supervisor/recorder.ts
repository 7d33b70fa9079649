import { appendFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { Reporter } from '../../agents/adapters/transcript';
import type { AgentSession, ClosingReport, JobEnd } from '../../agents/agent';
import { debug } from '../../base/log';
import { hider } from '../../base/secrets';
import { excerpt } from '../../base/words';
import { jobLog, writeRecord } from '../records';

/**
 * Logs and ignores an error. A full disk or a removed folder must not stop a job's limits from
 * being enforced.
 */
export function bestEffort(write: () => void): void {
  try {
    write();
  } catch (error) {
    debug('A write or a process scan failed', error);
  }
}

const LONGEST_HEAD = 20_000_000;
const LONGEST_TAIL = 100_000;

/** Keeps the start and the end of output that would otherwise fill the disk. */
class LogFile {
  private written = 0;
  private pending = '';
  private skipped = false;

  constructor(private readonly path: string) {
    this.flush();
  }

  append(text: string): void {
    if (this.written < LONGEST_HEAD && !this.pending) queueMicrotask(() => this.flush());
    this.pending += text;
    if (this.written >= LONGEST_HEAD && this.pending.length > 2 * LONGEST_TAIL) {
      this.pending = this.pending.slice(-LONGEST_TAIL);
      this.skipped = true;
    }
  }

  close(): void {
    if (this.skipped)
      this.pending = `[Planloom left out a long stretch of output]\n${this.pending}`;
    this.flush();
  }

  private flush(): void {
    bestEffort(() => appendFileSync(this.path, this.pending));
    this.written += this.pending.length;
    this.pending = '';
  }
}

const LONGEST_ACTIVITY = 200;
const LONGEST_MESSAGE = 1000;
/**
 * The length limit for each text in a closing report. Text is masked before it is cut, because a
 * truncated secret would not be recognised.
 */
const LONGEST_REPORTED = 8000;
const STDERR_TAIL = 16_000;
const ACTIVITY_DELAY_MS = 100;

/** Tracks a job's progress, and writes it to the job's folder with secrets masked. */
export class Recorder implements Reporter {
  /** The cost known so far, which is a lower bound when the total is unknown. */
  leastUSD = 0;
  tokens = 0;
  hasConcluded = false;
  stderrTail = '';
  onSpent: () => void = () => {};
  onConcluded: () => void = () => {};

  private costUSD: number | null = null;
  private activity: string | null = null;
  private answer: string | null = null;
  private session: AgentSession | undefined;
  private report: ClosingReport | undefined;
  private readonly deniedTools = new Set<string>();
  private readonly log: LogFile;
  private readonly hide: (text: string) => string;
  private pendingSave: NodeJS.Timeout | undefined;

  constructor(
    private readonly folder: string,
    secrets: string[],
    cwd: string,
  ) {
    this.log = new LogFile(jobLog(folder));
    // Output is read line by line, so each line of a multi-line secret is masked separately.
    const lines = secrets.flatMap((secret) => secret.split(/\r?\n/));
    const values = lines.filter((line) => line.trim().length > 3);
    this.hide = hider(values, [folder, cwd]);
  }

  say(text: string): void {
    const clean = this.clean(text);
    this.log.append(`${clean}\n`);
    const headline = clean.trimStart().split('\n', 1)[0]?.trim();
    if (headline) {
      this.activity = headline.slice(0, LONGEST_ACTIVITY);
      this.pendingSave ??= setTimeout(() => this.saveProgress(), ACTIVITY_DELAY_MS);
    }
  }

  note(text: string): void {
    this.log.append(`${this.clean(text)}\n`);
  }

  keepStderr(line: string): void {
    this.stderrTail = `${this.stderrTail}${this.clean(line)}\n`.slice(-STDERR_TAIL);
  }

  spent(usd: number, complete = true): void {
    this.leastUSD = usd;
    this.costUSD = complete ? usd : null;
    this.saveProgress();
    this.onSpent();
  }

  usedTokens(tokens: number): void {
    this.tokens = tokens;
    this.onSpent();
  }

  inSession(session: AgentSession): void {
    const isNew = session.id !== this.session?.id;
    this.session = session;
    if (isNew) this.saveProgress();
    else this.pendingSave ??= setTimeout(() => this.saveProgress(), ACTIVITY_DELAY_MS);
  }

  reported(report: ClosingReport): void {
    const clean = (_: string, value: unknown) =>
      typeof value === 'string' ? excerpt(this.clean(value), LONGEST_REPORTED) : value;
    const { task_status, ...words } = report;
    this.report = { task_status, ...(JSON.parse(JSON.stringify(words), clean) as object) };
  }

  denied(tool: string): void {
    this.deniedTools.add(tool);
  }

  answered(text: string): void {
    this.answer = text;
  }

  concluded(): void {
    this.hasConcluded = true;
    this.onConcluded();
  }

  close(end: JobEnd): void {
    if (end.kind === 'failed') {
      end = { ...end, message: this.clean(end.message).slice(0, LONGEST_MESSAGE) };
      this.note(end.message);
    }
    this.log.close();
    clearTimeout(this.pendingSave);
    const { costUSD, activity, session, report } = this;
    const answer = this.clean(this.answer ?? '').trim() || null;
    const deniedTools = [...this.deniedTools].map((tool) => this.clean(tool));
    const endedAt = new Date().toISOString();
    const outcome = { end, endedAt, costUSD, activity, session, answer, report, deniedTools };
    writeRecord(this.folder, 'outcome', outcome);
  }

  private saveProgress(): void {
    clearTimeout(this.pendingSave);
    this.pendingSave = undefined;
    const { costUSD, activity, session } = this;
    bestEffort(() => writeRecord(this.folder, 'progress', { costUSD, activity, session }));
  }

  private clean(text: string): string {
    const plain = stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
    return this.hide(plain);
  }
}
