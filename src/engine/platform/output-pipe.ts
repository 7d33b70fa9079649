import { execFileSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, readlinkSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';

export interface OutputPipe {
  reader: Readable;
  /** The file descriptor to hand to a child. */
  writer: number;
  /** What `writesTo` knows it by. */
  name: string;
}

/**
 * Real pipes for a child's stdout and stderr, or none where Node's own will do. Node's are sockets,
 * and on Linux `echo failed > /dev/stderr` cannot open a socket.
 */
export function openOutputPipes(): OutputPipe[] {
  if (process.platform !== 'linux') return [];
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'planloom-'));
    const paths = [join(folder, 'out'), join(folder, 'err')];
    execFileSync('mkfifo', paths, { stdio: 'ignore' });
    return paths.map((path) => {
      const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      const writer = openSync(path, 'w');
      const name = `${readlinkSync(`/proc/self/fd/${writer}`)} (deleted)`;
      return { reader: new Socket({ fd, writable: false }), writer, name };
    });
  } catch {
    // A full or read-only temporary folder is no reason to fail a task.
    return [];
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}

/** Whether the stdout or stderr of a process is one of these pipes. */
export function writesTo(pid: number, names: string[]): boolean {
  const isNamed = (fd: number) => {
    try {
      return names.includes(readlinkSync(`/proc/${pid}/fd/${fd}`));
    } catch {
      return false;
    }
  };
  return names.length > 0 && (isNamed(1) || isNamed(2));
}
