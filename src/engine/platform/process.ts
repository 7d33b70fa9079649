import { setTimeout as sleep } from 'node:timers/promises';
import { execSync } from './exec';
import { markedOrphans } from './marker';
import type { ProcessRow } from './process-row';
import { processTable, windows } from './process-table';
import { isBornBy, Sightings } from './sightings';

/** Identifies one process, which a pid alone cannot, since pids are reused. It is stored as JSON. */
export interface ProcessId {
  pid: number;
  start: string;
}

/** Set on Windows, where a look at a process takes about a second. */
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

/** Costs no more than a system call, but cannot tell a reused pid or an uncollected exit. */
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
  // Windows shows no markers, so a look would find nothing.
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
 * SIGTERM to all that `find` gives, then SIGKILL once the grace time is over, until it gives none.
 * Resolves with the last signal that was needed.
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

/** Gives the error's code, if any. */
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
