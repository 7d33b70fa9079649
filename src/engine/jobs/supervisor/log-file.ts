import { appendFileSync } from 'node:fs';
import { debug } from '../../base/log';

/** A full disk or a removed folder must not end the watch over a job's limits. */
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
export class LogFile {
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
