import { stripVTControlCharacters } from 'node:util';
import type { Reporter } from '../adapters/adapter';
import type { Failure, JobEnd } from '../job';
import { jobLog, writeRecord } from '../records';
import { bestEffort, LogFile } from './log-file';

const LONGEST_ACTIVITY = 200;
const LONGEST_MESSAGE = 1000;
const STDERR_TAIL = 4000;
const ACTIVITY_DELAY_MS = 100;

/** Keeps what is known of a job, and writes it to the job's folder with no secret in it. */
export class Journal implements Reporter {
  costUSD: number | null = null;
  /** Undefined until the agent gives its result, and null if that is no failure. */
  result: Failure | null | undefined;
  stderrTail = '';
  onSpent: () => void = () => {};
  onConcluded: () => void = () => {};

  private activity: string | null = null;
  private answer: string | null = null;
  private readonly deniedTools = new Set<string>();
  private readonly log: LogFile;
  private readonly secrets: string[];
  private pendingSave: NodeJS.Timeout | undefined;

  constructor(
    private readonly folder: string,
    secrets: string[],
  ) {
    this.log = new LogFile(jobLog(folder));
    // Output is read by the line, so a secret of several lines is hidden by the line.
    this.secrets = secrets
      .flatMap((secret) => secret.split(/\r?\n/))
      .filter((line) => line.trim().length > 3)
      .sort((a, b) => b.length - a.length);
  }

  say(text: string): string {
    const clean = this.note(text);
    const headline = clean.trimStart().split('\n', 1)[0]?.trim();
    if (headline) {
      this.activity = headline.slice(0, LONGEST_ACTIVITY);
      this.pendingSave ??= setTimeout(() => this.saveProgress(), ACTIVITY_DELAY_MS);
    }
    return clean;
  }

  note(text: string): string {
    const clean = this.clean(text);
    this.log.append(`${clean}\n`);
    return clean;
  }

  /** Takes a line of stderr. */
  complain(line: string): void {
    this.stderrTail = `${this.stderrTail}${this.say(line)}\n`.slice(-STDERR_TAIL);
  }

  spent(usd: number | null): void {
    if (usd === this.costUSD) return;
    this.costUSD = usd;
    this.saveProgress();
    this.onSpent();
  }

  denied(tool: string): void {
    this.deniedTools.add(tool);
  }

  answered(text: string): void {
    this.answer = text;
  }

  concluded(failure: Failure | null): void {
    this.result = failure;
    this.onConcluded();
  }

  close(end: JobEnd): void {
    if (end.kind === 'failed') {
      end = { ...end, message: this.clean(end.message).slice(0, LONGEST_MESSAGE) };
      if (this.result || !this.stderrTail) this.note(end.message);
    }
    this.log.close();
    const { costUSD, activity } = this;
    const answer = this.clean(this.answer ?? '').trim() || null;
    const deniedTools = [...this.deniedTools].map((tool) => this.clean(tool));
    writeRecord(this.folder, 'outcome', { end, costUSD, activity, answer, deniedTools });
  }

  private saveProgress(): void {
    clearTimeout(this.pendingSave);
    this.pendingSave = undefined;
    const { costUSD, activity } = this;
    bestEffort(() => writeRecord(this.folder, 'progress', { costUSD, activity }));
  }

  private clean(text: string): string {
    const plain = stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
    return this.secrets.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), plain);
  }
}
