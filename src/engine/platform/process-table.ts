import { spawnSync } from 'node:child_process';
import { linux } from './procfs';

/** A live process. One that has exited and awaits its parent is not listed. */
export interface ProcessRow {
  pid: number;
  /** Opaque. Tells this process from another that had or will have its pid. */
  start: string;
  /** Grows with the start time, in the system's own unit. */
  born: number;
  parent: number;
  /** What still ties an orphan to its origin: its session, group (macOS) or parent (Windows). */
  session: number;
}

export interface ProcessTable {
  /** Whether a session keeps its number from being given out again while it has a member. */
  hasSessions: boolean;
  /** Every process, or only the one with this pid. */
  list(pid?: number): ProcessRow[];
  /** A cheaper `list`, in which those born before `notBefore` may have an outdated parent or session. */
  survey?(notBefore: number): ProcessRow[];
  /** Those of `rows` that started with `NAME=value` in their environment. */
  holding(entry: string, rows: ProcessRow[]): ProcessRow[];
}

function wordsPrintedBy(program: string, args: string[]): string[][] {
  const { stdout, error } = spawnSync(program, args, {
    encoding: 'utf8',
    // A start time must read the same from every locale and time zone.
    env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: Infinity,
    windowsHide: true,
  });
  if (error) throw error;
  return stdout
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter((words) => words.length > 1);
}

const bsd: ProcessTable = {
  hasSessions: true,
  list: (only) =>
    wordsPrintedBy('/bin/ps', [
      ...(only === undefined ? ['-A'] : ['-p', String(only)]),
      ...['pid', 'ppid', 'pgid', 'stat', 'lstart'].flatMap((column) => ['-o', `${column}=`]),
    ])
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
      wordsPrintedBy('/bin/ps', [flags, '-o', 'pid=', '-o', 'command='])
        .filter((words) => `${words.join(' ')} `.includes(` ${entry} `))
        .map(([pid]) => Number(pid));
    const anywhere = showing('-AEww');
    // It prints the arguments and the environment as one, and an argument is no marker.
    const inArguments = anywhere.length > 0 ? showing('-Aww') : [];
    return rows.filter(({ pid }) => anywhere.includes(pid) && !inArguments.includes(pid));
  },
};

const windows: ProcessTable = {
  hasSessions: false,
  list(only) {
    const filter = only === undefined ? '' : `-Filter 'ProcessId=${only}'`;
    const script =
      `Get-CimInstance Win32_Process ${filter} | Where-Object CreationDate | ForEach-Object ` +
      `{ '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc() }`;
    const rows = wordsPrintedBy('powershell.exe', ['-NoProfile', '-Command', script]).map(
      ([pid, parent, start = '']) => ({
        pid: Number(pid),
        start,
        born: Number(start),
        parent: Number(parent),
        session: Number(parent),
      }),
    );
    // Windows keeps a dead parent's pid, which a younger process may have taken since.
    const births = new Map(rows.map(({ pid, born }) => [pid, born]));
    return rows.map((row) => {
      const parentBorn = births.get(row.parent);
      if (parentBorn === undefined) return row;
      return { ...row, parent: parentBorn > row.born ? 0 : row.parent, session: row.pid };
    });
  },
  // Windows does not show one process the environment of another.
  holding: () => [],
};

export const processTable =
  process.platform === 'linux' ? linux : process.platform === 'win32' ? windows : bsd;
