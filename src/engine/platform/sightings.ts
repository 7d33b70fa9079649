import { logFailure } from '../base/log';
import type { ProcessRow } from './process-row';

/** How long a process counts as the same while its pid exists, before it is looked at again. */
const FRESH_MS = 10_000;

export interface SlowTable {
  list(): ProcessRow[];
  listInBackground(): Promise<ProcessRow[]>;
}

/** Windows counts in steps of 100 ns from 1601. */
const toFileTime = (ms: number) => (ms + 11_644_473_600_000) * 10_000;
/** Two clocks on Windows may differ by one tick. */
const TICK_MS = 16;

export const isBornBy = ({ born }: Pick<ProcessRow, 'born'>, start: string) =>
  born <= Number(start);

/**
 * Tells whether a pid that exists is still the process that it was, where each look starts
 * PowerShell. Only the first sight of an old process blocks; after that, looks are in the background.
 */
export class Sightings {
  /** The processes of the latest look, and those that were known to be alive since. */
  private births = new Map<number, number>();
  private lookedAt = -Infinity;
  private isLooking = false;

  constructor(
    private readonly table: SlowTable,
    private readonly now = Date.now,
  ) {}

  /** Identifies a process that is alive now, with no look: a later holder of its pid is younger. */
  sight(pid: number): { pid: number; start: string } {
    const latest = toFileTime(this.now() + TICK_MS);
    this.births.set(pid, latest);
    return { pid, start: BigInt(latest).toString() };
  }

  isSame(pid: number, start: string): boolean {
    const now = this.now();
    const isFresh = Math.abs(toFileTime(now) - Number(start)) < FRESH_MS * 10_000;
    if (isFresh && toFileTime(this.lookedAt) < Number(start)) {
      this.births.set(pid, Number(start));
      return true;
    }
    const matches = () => isBornBy({ born: this.births.get(pid) ?? Infinity }, start);
    if (matches()) {
      if (now - this.lookedAt > FRESH_MS) this.lookInBackground();
      return true;
    }
    // A look that was taken while the process lived would have found it.
    if (toFileTime(this.lookedAt) < Number(start)) this.remember(this.table.list(), now);
    return matches();
  }

  private lookInBackground(): void {
    if (this.isLooking) return;
    this.isLooking = true;
    const asked = this.now();
    void this.table
      .listInBackground()
      .then((rows) => this.remember(rows, asked))
      .catch(logFailure('Listing the processes'))
      .finally(() => (this.isLooking = false));
  }

  private remember(rows: ProcessRow[], asked: number): void {
    if (asked < this.lookedAt) return;
    const younger = [...this.births].filter(([, born]) => born > toFileTime(asked));
    this.births = new Map([...younger, ...rows.map(({ pid, born }) => [pid, born] as const)]);
    this.lookedAt = asked;
  }
}
