import { exec, execSync } from './exec';
import type { ProcessRow, ProcessTable } from './process-row';
import { linux } from './procfs';

function wordsPrintedBy(program: string, args: string[]): string[][] {
  // A start time must read the same from every locale and time zone.
  const result = execSync(program, args, { env: { LC_ALL: 'C', TZ: 'UTC' }, reject: false });
  // `ps` exits with 1 when no process matches, so only a failure to run is an error.
  if (result.exitCode === undefined) throw new Error(result.shortMessage);
  return wordsOf(result.stdout);
}

const wordsOf = (output: string) =>
  output
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter((words) => words.length > 1);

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

function powerShellListing(only?: number): [program: string, args: string[]] {
  const filter = only === undefined ? '' : `-Filter 'ProcessId=${only}'`;
  const script =
    `Get-CimInstance Win32_Process ${filter} | Where-Object CreationDate | ForEach-Object ` +
    `{ '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc() }`;
  return ['powershell.exe', ['-NoProfile', '-Command', script]];
}

function windowsRows(lines: string[][]): ProcessRow[] {
  const rows = lines.map(([pid, parent, start = '']) => ({
    pid: Number(pid),
    start,
    born: Number(start),
    parent: Number(parent),
    session: Number(parent),
  }));
  // Windows keeps a dead parent's pid, which a younger process may have taken since.
  const births = new Map(rows.map(({ pid, born }) => [pid, born]));
  return rows.map((row) => {
    const parentBorn = births.get(row.parent);
    if (parentBorn === undefined) return row;
    return { ...row, parent: parentBorn > row.born ? 0 : row.parent, session: row.pid };
  });
}

export const windows = {
  hasSessions: false,
  list: (only?: number) => windowsRows(wordsPrintedBy(...powerShellListing(only))),
  listInBackground: async () =>
    windowsRows(wordsOf((await exec(...powerShellListing(), { stdin: 'ignore' })).stdout)),
  // Windows does not show one process the environment of another.
  holding: () => [],
};

export const processTable: ProcessTable =
  process.platform === 'linux' ? linux : process.platform === 'win32' ? windows : bsd;
