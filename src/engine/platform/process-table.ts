import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { execSync } from './exec';
import { containedPids, creationTime } from './windows';

/** A live process. One that has exited and awaits its parent is not listed. */
export interface ProcessRow {
  pid: number;
  /** An opaque start time, which distinguishes this process from others with the same pid. */
  start: string;
  /** The start time in the system's own unit, for telling which of two processes is older. */
  born: number;
  parent: number;
  /**
   * The session id, or on macOS the process group. It survives the death of the process's parent.
   */
  session: number;
}

interface ProcessTable {
  /** Every process, or only the one with this pid. */
  list(pid?: number): ProcessRow[];
  /** A cheaper `list`, in which those born before `notBefore` may have an outdated parent or session. */
  survey?(notBefore: number): ProcessRow[];
  /** Those of `rows` that started with `NAME=value` in their environment. */
  holding(entry: string, rows: ProcessRow[]): ProcessRow[];
}

/** How long a survey's rows are cached: too short for the system to cycle through every pid. */
const SURVEY_KEEPS_MS = 1000;

let previous = { at: -Infinity, lastPid: NaN, rows: new Map<number, ProcessRow>() };

const linux: ProcessTable = {
  list: (only) => (only === undefined ? allPids() : [only]).flatMap((pid) => readRow(pid) ?? []),

  survey(notBefore) {
    const at = performance.now();
    const pids = allPids();
    const [from, to] = [previous.lastPid, Number(readShort('loadavg').split(' ')[4])];
    const keeps = at - previous.at < SURVEY_KEEPS_MS && from > 0 && to > 0;
    // Pids are assigned in order and wrap around, so only those since the last survey can be new.
    const mayBeReused = (pid: number) =>
      from <= to ? pid > from && pid <= to : pid > from || pid <= to;
    const rows = pids.flatMap((pid) => {
      const row = keeps && !mayBeReused(pid) && previous.rows.get(pid);
      return row && row.born < notBefore ? row : (readRow(pid) ?? []);
    });
    previous = { at, lastPid: to, rows: new Map(rows.map((row) => [row.pid, row])) };
    return rows;
  },

  holding: (entry, rows) => rows.filter(({ pid }) => environmentOf(pid).includes(entry)),
};

const allPids = () => readdirSync('/proc').map(Number).filter(Boolean);

let boot: string | undefined;

function readRow(pid: number): ProcessRow | undefined {
  boot ||= readShort('sys/kernel/random/boot_id').trim();
  const stat = readShort(`${pid}/stat`);
  // The program's name comes first, in brackets, and may hold anything.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  const [state, parent, , session] = fields;
  if (!state || state === 'Z' || state === 'X') return undefined;
  return {
    pid,
    start: `${boot}/${fields[19]}`,
    born: Number(fields[19]),
    parent: Number(parent),
    session: Number(session),
  };
}

const buffer = Buffer.alloc(1024);

/** Reads a small file in `/proc`. Empty if its process has ended since it was listed. */
function readShort(path: string): string {
  let fd: number | undefined;
  try {
    fd = openSync(`/proc/${path}`, 'r');
    return buffer.toString('latin1', 0, readSync(fd, buffer));
  } catch {
    return '';
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function environmentOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
  } catch {
    // It has ended, or is another user's.
    return [];
  }
}

/** Runs `ps` for one process, or for all, and splits each line into words. */
function ps(only: number | undefined, args: string[]): string[][] {
  const selection = only === undefined ? ['-A'] : ['-p', String(only)];
  // A start time must read the same from every locale and time zone.
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  const result = execSync('/bin/ps', [...selection, ...args], { env, reject: false });
  // `ps` exits with 1 when no process matches. A listing of all processes is never empty, and
  // taking a failed one for empty would make live processes look stopped.
  if (result.exitCode === undefined || (only === undefined && !result.stdout)) {
    throw new Error(`The processes could not be listed. ${result.shortMessage ?? ''}`);
  }
  return result.stdout
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter((words) => words.length > 1);
}

const bsd: ProcessTable = {
  list: (only) =>
    ps(
      only,
      ['pid', 'ppid', 'pgid', 'stat', 'lstart'].flatMap((column) => ['-o', `${column}=`]),
    )
      .filter(([, , , state]) => !state?.startsWith('Z'))
      .map(([pid, parent, group, , ...start]) => ({
        pid: Number(pid),
        start: start.join(' '),
        born: Date.parse(`${start.join(' ')} UTC`),
        parent: Number(parent),
        session: Number(group),
      })),
  holding(entry, rows) {
    const showing = (flags: string) =>
      ps(undefined, [flags, '-o', 'pid=', '-o', 'command='])
        .filter((words) => `${words.join(' ')} `.includes(` ${entry} `))
        .map(([pid]) => Number(pid));
    const anywhere = showing('-Eww');
    // `ps -E` prints arguments and environment together, so matches in the arguments are excluded.
    const inArguments = anywhere.length > 0 ? showing('-ww') : [];
    return rows.filter(({ pid }) => anywhere.includes(pid) && !inArguments.includes(pid));
  },
};

/** Windows tracks a supervisor's descendants itself, so only those are listed, with no ancestry. */
const windows: ProcessTable = {
  list: (only) =>
    (only === undefined ? containedPids() : [only]).flatMap((pid) => {
      const created = creationTime(pid);
      if (created === undefined) return [];
      return { pid, start: String(created), born: Number(created), parent: 0, session: pid };
    }),
  // Windows does not show one process the environment of another.
  holding: () => [],
};

export const processTable: ProcessTable =
  process.platform === 'linux' ? linux : process.platform === 'win32' ? windows : bsd;
