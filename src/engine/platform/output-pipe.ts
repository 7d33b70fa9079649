import { execFileSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';

export interface OutputPipe {
  reader: Readable;
  /** The file descriptor to hand to a child. */
  writer: number;
}

const READING = constants.O_RDONLY | constants.O_NONBLOCK;

/**
 * Makes real pipes for a child's stdout and stderr, or none where Node's own will do. Node's are
 * sockets, and on Linux `echo failed > /dev/stderr` cannot open a socket.
 * Gives a way to open them, which serves again once both have been read to their end.
 */
export function makeOutputPipes(): () => OutputPipe[] {
  const held = process.platform === 'linux' ? makeFifos() : [];
  return () =>
    held.map((fd) => ({
      reader: new Socket({ fd: openSync(`/proc/self/fd/${fd}`, READING), writable: false }),
      writer: openSync(`/proc/self/fd/${fd}`, 'w'),
    }));
}

function makeFifos(): number[] {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'planloom-'));
    const paths = [join(folder, 'out'), join(folder, 'err')];
    execFileSync('mkfifo', paths, { stdio: 'ignore' });
    return paths.map((path) => openSync(path, READING));
  } catch {
    // A full or read-only temporary folder is no reason to fail a task.
    return [];
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
