import { lstatSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { exec } from './exec';

/**
 * Deletes links, never what they point to. On a large checkout `rm` takes half of Node's CPU time,
 * and none of the engine's thread. `git worktree remove` would follow a Windows junction.
 */
export async function removeFolder(folder: string, aside: string): Promise<void> {
  if (process.platform === 'win32') {
    return rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
  if (!lstatSync(folder, { throwIfNoEntry: false })) return;
  // `rm` can outlive its engine, and must not reach what a resume puts at `folder`.
  renameSync(folder, aside);
  const remove = () => exec('rm', ['-rf', '--', aside], { cleanup: false });
  await remove().catch(() => makeRemovable(aside).then(remove));
}

/** Opens up read-only folders, such as Go's module cache. Files stay: they may be hard links. */
export async function makeRemovable(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const open = ['-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';'];
  await exec('find', [folder, ...open], { reject: false });
}
