import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';

/**
 * Deletes links, never what they point to. On a large checkout `rm` takes half of Node's CPU time,
 * and none of the engine's thread. `git worktree remove` would follow a Windows junction.
 */
export const removeFolder = (folder: string): Promise<unknown> =>
  process.platform === 'win32'
    ? rm(folder, { recursive: true, force: true, maxRetries: 3 })
    : promisify(execFile)('rm', ['-rf', '--', folder]);
