import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import type { ProcessRow, ProcessTable } from './process-row';

/** How long a survey's rows are cached: too short for the system to cycle through every pid. */
const SURVEY_KEEPS_MS = 1000;

let previous = { at: -Infinity, lastPid: NaN, rows: new Map<number, ProcessRow>() };

export const linux: ProcessTable = {
  hasSessions: true,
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
