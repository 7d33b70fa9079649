import { readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { debug } from '../base/log';
import { listOf } from '../base/words';
import { execSync } from './exec';
import { processTable, type ProcessRow } from './process-table';
import { isContainedBy } from './windows';

/**
 * Returns the `candidates` that are orphans and have `entry` (`NAME=value`) in their environment.
 * The variable alone proves nothing, since an editor, a daemon or the user may have a copy of the
 * environment and start an unrelated process with it.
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

/** Identifies one process, which a pid alone cannot, since pids are reused. It is stored as JSON. */
export interface ProcessId {
  pid: number;
  start: string;
}

/** Null when no live process has this pid. */
export function identify(pid: number): ProcessId | null {
  const [row] = exists(pid) ? processTable.list(pid) : [];
  return row ? { pid, start: row.start } : null;
}

/** How long `isAlive` caches `identify`, which starts a program on macOS. No pid is reused so soon. */
const TRUSTED_FOR_MS = process.platform === 'darwin' ? 1000 : 0;
const lastSeen = new Map<number, { start: string; at: number }>();

export function isAlive({ pid, start }: ProcessId): boolean {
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
  // `kill(-1)` would signal every process, and `kill(0)` the caller's own group.
  if (pid <= 1) return;
  if (process.platform !== 'win32') send(-pid, signal);
  else execSync('taskkill', ['/pid', String(pid), '/t', '/f'], { reject: false });
}

/** Signals the process, unless its pid has been reused by another. */
export function signalProcess({ pid, start }: ProcessId, signal: NodeJS.Signals): void {
  if (identify(pid)?.start === start) send(pid, signal);
}

/** Ends the orphans whose environment holds this marker, with their descendants, and waits. */
export async function endMarked(envName: string, value: string): Promise<void> {
  await endProcesses(() => {
    const rows = processTable.list();
    const others = rows.filter(({ pid }) => pid !== process.pid);
    return withDescendants(markedOrphans(`${envName}=${value}`, others, rows), others);
  }, MARKED_GRACE_MS);
}

/** Long enough for git to remove its lock files. */
const MARKED_GRACE_MS = 2000;
/**
 * How long to wait after SIGKILL. A process in uninterruptible I/O dies only when that returns, but
 * it runs no more code in the meantime.
 */
const KILL_TIMEOUT_MS = 10_000;

/** Whether one of these supervisors is among this process's ancestors. */
export function runsUnder(supervisors: ProcessId[]): boolean {
  if (supervisors.length === 0) return false;
  if (process.platform === 'win32') return supervisors.some(({ pid }) => isContainedBy(pid));
  const rows = processTable.list();
  const roots = rows.filter((row) => supervisors.some(({ pid }) => pid === row.pid));
  return withDescendants(roots, rows).some(({ pid }) => pid === process.pid);
}

export function withDescendants(roots: ProcessRow[], rows: ProcessRow[]): ProcessRow[] {
  const found = new Set(roots);
  for (const { pid } of found) {
    for (const row of rows) if (row.parent === pid) found.add(row);
  }
  return [...found];
}

/**
 * How long to wait for a process that gives EPERM. Windows also gives that for one that is exiting.
 */
const FORBIDDEN_TIMEOUT_MS = 2000;

export interface ProcessesEnd {
  /** The last signal that was needed. */
  signal: NodeJS.Signals;
  /** A sentence that names the processes that could not be stopped, if there are any. */
  problem?: string;
}

/**
 * Sends SIGTERM to the processes that `find` returns, then SIGKILL after the grace period, until it
 * returns none.
 */
export async function endProcesses(
  find: () => ProcessRow[],
  graceMs: number,
): Promise<ProcessesEnd> {
  const killAt = performance.now() + graceMs;
  const forbidden = new Set<number>();
  const warned = new Set<number>();
  let signal: NodeJS.Signals = 'SIGTERM';
  let giveUpAt = killAt + KILL_TIMEOUT_MS;
  for (let round = 0; ; round++) {
    const left = find();
    if (left.length === 0) return { signal };
    if (left.every(({ pid }) => forbidden.has(pid))) {
      giveUpAt = Math.min(giveUpAt, performance.now() + FORBIDDEN_TIMEOUT_MS);
    }
    if (round >= 3 && performance.now() >= giveUpAt) {
      const pids = listOf(left.map(({ pid }) => `process ${pid}`));
      return { signal, problem: `Planloom could not stop ${pids}, which you must end yourself.` };
    }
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
