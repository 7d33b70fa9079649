import { statfsSync } from 'node:fs';
import { debug } from '../base/log';

/** Below this a disk counts as full. A failed write frees its space, so zero is seldom seen. */
const LEAST_FREE_BYTES = 2 ** 20;

function isFull(folder: string): boolean {
  try {
    const { blocks, bavail, bsize } = statfsSync(folder);
    // Some network disks report no size at all.
    return blocks > 0 && bavail * bsize < LEAST_FREE_BYTES;
  } catch (error) {
    debug(`The free space of ${folder} could not be read`, error);
    return false;
  }
}

/** Git and agents often fail on a full disk without saying why. Null when all these have room. */
export function fullDiskAmong(...folders: string[]): string | null {
  const folder = folders.find(isFull);
  return folder ? `The disk that holds ${folder} is full.` : null;
}
