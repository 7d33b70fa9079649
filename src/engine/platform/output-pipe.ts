import { constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { debug } from '../base/log';
import { execSync } from './exec';

export interface OutputPipe {
  reader: Readable;
  /** The file descriptor to hand to a child. */
  writer: number;
}

const READING = constants.O_RDONLY | constants.O_NONBLOCK;

/**
 * Makes FIFOs for a child's stdout and stderr on Linux. Node's own pipes are sockets, and there
 * `echo failed > /dev/stderr` cannot open a socket. Returns a function that opens the FIFOs, and
 * that can be called again once both are read to their end. It gives an empty list if Node's pipes
 * are to be used.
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
    folder = mkdtempSync(resolve(tmpdir(), 'planloom-'));
    const paths = [join(folder, 'out'), join(folder, 'err')];
    execSync('mkfifo', paths);
    return paths.map((path) => openSync(path, READING));
  } catch (error) {
    // A full or read-only temporary folder is no reason to fail a task.
    debug('Named pipes could not be made, so output goes through sockets', error);
    return [];
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
