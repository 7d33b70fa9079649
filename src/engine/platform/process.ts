import { readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { debug, logFailure } from '../base/log';
import { execSync } from './exec';
import { processTable, windows, type ProcessRow } from './process-table';

/**
 * Those of `candidates` that have lost their parent and hold `NAME=value` in their environment.
 * The variable alone proves nothing: an editor, a daemon or the user may have been handed a copy of
 * an environment, and start a process of their own with it.
 */
export function markedOrphans(entry: string, candidates: ProcessRow[], all: ProcessRow[]) {
  if (candidates.length === 0) return [];
  const marked = processTable.holding(entry, candidates);
  const hasOutsideParent = ({ parent }: ProcessRow) =>
    parent !== 1 && all.some(({ pid }) => pid === parent) && parent !== reaper();
  return marked.filter((row) => !hasOutsideParent(row));
}

let reaperPid: number | undefined;

/**
 * The pid that adopts orphans, which is not always 1. Linux cannot be asked for it, so this creates
 * an orphan and reads its parent.
 */
function reaper(): number | undefined {
  if (reaperPid !== undefined || process.platform !== 'linux') return reaperPid;
  const { stdout } = execSync('/bin/sh', ['-c', 'sleep 60 >&- 2>&- & echo $!'], { reject: false });
  const [orphan] = processTable.list(Number(stdout));
  if (orphan) process.kill(orphan.pid, 'SIGKILL');
  return (reaperPid = orphan?.parent);
}

/** How long an existing pid is assumed to be the same process before it is checked again. */
const FRESH_MS = 10_000;

interface SlowTable {
  list(): ProcessRow[];
  listInBackground(): Promise<ProcessRow[]>;
}

/** Windows counts in steps of 100 ns from 1601. */
const toFileTime = (ms: number) => (ms + 11_644_473_600_000) * 10_000;
/** Two clocks on Windows may differ by one tick. */
const TICK_MS = 16;

const isBornBy = ({ born }: Pick<ProcessRow, 'born'>, start: string) => born <= Number(start);

/**
 * Tells whether a pid still belongs to the same process on Windows, where listing processes starts
 * PowerShell. Only the first check of an old process blocks. Later listings run in the background.
 */
export class Sightings {
  /**
   * The start times of the processes in the latest listing, and of those known to be alive since.
   */
  private births = new Map<number, number>();
  private lookedAt = -Infinity;
  private isLooking = false;

  constructor(
    private readonly table: SlowTable,
    private readonly now = Date.now,
  ) {}

  /**
   * Identifies a live process without a listing. Any later process with its pid will have a later
   * start time.
   */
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
    // A listing taken while the process was alive would have included it, so only an older one is
    // refreshed.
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

/** Identifies one process, which a pid alone cannot, since pids are reused. It is stored as JSON. */
export interface ProcessId {
  pid: number;
  start: string;
}

/** Set on Windows, where listing processes takes about a second. */
const sightings = process.platform === 'win32' ? new Sightings(windows) : null;

/** Null when no live process has this pid. */
export function identify(pid: number): ProcessId | null {
  if (sightings) return exists(pid) ? sightings.sight(pid) : null;
  const [row] = exists(pid) ? processTable.list(pid) : [];
  return row ? { pid, start: row.start } : null;
}

/** How long `isAlive` caches `identify`, which starts a program on macOS. No pid is reused so soon. */
const TRUSTED_FOR_MS = process.platform === 'linux' ? 0 : 1000;
const lastSeen = new Map<number, { start: string; at: number }>();

export function isAlive({ pid, start }: ProcessId): boolean {
  if (sightings) return exists(pid) && sightings.isSame(pid, start);
  const seen = lastSeen.get(pid);
  const trusted = seen?.start === start && Date.now() - seen.at < TRUSTED_FOR_MS;
  const alive = trusted ? exists(pid) : identify(pid)?.start === start;
  if (alive) lastSeen.set(pid, { start, at: Date.now() });
  else lastSeen.delete(pid);
  return alive;
}

/** Whether the pid exists. This is one system call, but cannot detect a reused pid or a zombie. */
const exists = (pid: number) => Number.isInteger(pid) && pid > 0 && send(pid, 0) !== 'ESRCH';

/** Signals the group that `pid` leads. On Windows, ends its process tree. */
export function killGroup(pid: number, signal: NodeJS.Signals): void {
  // To the system, group 1 means every process, and group 0 the caller's own.
  if (pid <= 1) return;
  if (process.platform !== 'win32') send(-pid, signal);
  else execSync('taskkill', ['/pid', String(pid), '/t', '/f'], { reject: false });
}

/** Signals the process unless its pid has passed to another. */
export function signalProcess({ pid, start }: ProcessId, signal: NodeJS.Signals): void {
  const [row] = exists(pid) ? processTable.list(pid) : [];
  if (row && (sightings ? isBornBy(row, start) : row.start === start)) send(pid, signal);
}

/** Ends the orphans whose environment holds this marker, with their descendants, and waits. */
export async function endMarked(envName: string, value: string): Promise<void> {
  // Windows does not expose other processes' environments, so no marker could be found.
  if (sightings) return;
  await endProcesses(() => {
    const rows = processTable.list();
    const others = rows.filter(({ pid }) => pid !== process.pid);
    return withDescendants(markedOrphans(`${envName}=${value}`, others, rows), others);
  }, MARKED_GRACE_MS);
}

/** Long enough for git to remove its lock files. */
const MARKED_GRACE_MS = 2000;
/** A process in uninterruptible I/O dies only when that returns, and runs no more code first. */
const KILL_TIMEOUT_MS = 10_000;

export function withDescendants(roots: ProcessRow[], rows: ProcessRow[]): ProcessRow[] {
  const found = new Set(roots);
  for (const { pid } of found) {
    for (const row of rows) if (row.parent === pid) found.add(row);
  }
  return [...found];
}

/**
 * Sends SIGTERM to the processes that `find` returns, then SIGKILL after the grace period, until it
 * returns none. Resolves with the last signal that was needed.
 */
export async function endProcesses(
  find: () => ProcessRow[],
  graceMs: number,
): Promise<NodeJS.Signals> {
  const killAt = performance.now() + graceMs;
  const forbidden = new Set<number>();
  const warned = new Set<number>();
  let signal: NodeJS.Signals = 'SIGTERM';
  for (let round = 0; performance.now() < killAt + KILL_TIMEOUT_MS || round < 3; round++) {
    const left = find().filter(({ pid }) => !forbidden.has(pid));
    if (left.length === 0) break;
    if (round > 0 && performance.now() >= killAt) signal = 'SIGKILL';
    for (const { pid, parent } of left) {
      // A process started after the first SIGTERM is probably its parent's clean-up, so it may finish.
      const spared = warned.has(pid) || (round > 0 && left.some((row) => row.pid === parent));
      if (signal === 'SIGTERM' && spared) continue;
      warned.add(pid);
      if (send(pid, signal) === 'EPERM') forbidden.add(pid);
      // A paused process acts on SIGTERM only once it runs again.
      else if (signal === 'SIGTERM' && process.platform !== 'win32') send(pid, 'SIGCONT');
    }
    await sleep(Math.min(2 ** round, 100));
  }
  return signal;
}

/** Sends a signal, and returns the error code if that fails. */
function send(pid: number, signal: NodeJS.Signals | 0): string | undefined {
  try {
    process.kill(pid, signal);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

/** Whether a child gets a session of its own. On Windows that would open a console window. */
export const OWN_GROUP = process.platform !== 'win32';

let known: { name: string | undefined } | undefined;

/**
 * Identifies this machine's pid namespace without its hostname, which on a Mac changes with the
 * network. Undefined on Windows, where only the user renames a machine.
 */
export const processSpace = () => (known ??= { name: lookUp() }).name;

function lookUp(): string | undefined {
  try {
    if (process.platform === 'linux') {
      // Containers share the kernel's boot id, but not their pids.
      const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
      return `${boot}/${readlinkSync('/proc/self/ns/pid')}`;
    }
    if (process.platform === 'darwin') {
      const { stdout } = execSync('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice']);
      return /"IOPlatformUUID" = "(.+)"/.exec(stdout)?.[1];
    }
  } catch (error) {
    debug('Only its hostname identifies this machine', error);
  }
  return undefined;
}
