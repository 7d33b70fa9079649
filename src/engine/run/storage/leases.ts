// Who holds the repository. Each holder has one numbered lease, and `repo.lock` is the first.
import { join } from 'node:path';
import { entriesOf } from '../../git/worktrees';
import { readOwnerFile, type OwnerFile } from './owner-file';

export interface LockRequest {
  run: string | null;
  /** A merge starts no agent, so it shares the repository with any run. */
  purpose: 'run' | 'resume' | 'merge' | 'gc';
  alongside?: boolean;
}

export interface Lease extends OwnerFile<LockRequest> {
  number: number;
  file: string;
}

const FORCE_UNLOCK = '`planloom runs cleanup --force-unlock`';

export const leaseFile = (stateFolder: string, number: number) =>
  join(stateFolder, number === 0 ? 'repo.lock' : `repo-${number}.lock`);

/** In the order of their numbers. */
export const readLeases = (stateFolder: string): Lease[] =>
  entriesOf(stateFolder)
    .flatMap((name) => {
      const match = /^repo(?:-([1-9]\d*))?\.lock$/.exec(name);
      const file = join(stateFolder, name);
      const held = match && readOwnerFile<LockRequest>(file);
      return held ? { ...held, file, number: Number(match[1] ?? 0) } : [];
    })
    .sort((a, b) => a.number - b.number);

/** Whether a lease, even a dead holder's, keeps the request out. */
export function excludes({ owner }: Lease, request: LockRequest): boolean {
  if (!owner || owner.run === request.run || [owner.purpose, request.purpose].includes('gc')) {
    return true;
  }
  if (request.alongside || request.purpose === 'merge' || owner.purpose === 'merge') return false;
  // A run that was started beside others does not keep them from going on.
  return !(request.purpose === 'resume' && owner.alongside);
}

/** Who holds a lease, and what to do about it. */
export function explain({ file, owner, alive, elsewhere }: Lease): string {
  if (!owner) return `The lock ${file} names no holder. Remove it with ${FORCE_UNLOCK}.`;
  const isRun = owner.purpose === 'run' || owner.purpose === 'resume';
  const other = owner.purpose === 'gc' ? 'A cleanup' : `The merge of run ${owner.run}`;
  const holder = `${isRun ? `Run ${owner.run}` : other} holds the lock on this repository`;
  if (elsewhere) {
    return (
      `${holder} (process ${owner.pid} on ${owner.host}, since ${owner.since}). ` +
      `This machine cannot see that process. If you know that it has ended, delete ${file}.`
    );
  }
  if (alive) {
    const cancel = isRun ? `, or halt it with \`planloom runs cancel ${owner.run}\`` : '';
    return `${holder} (process ${owner.pid}, since ${owner.since}). Wait for it to end${cancel}.`;
  }
  const wayOut = isRun
    ? `Go on with \`planloom run resume ${owner.run}\`, or give up the lock`
    : 'Give up the lock';
  return `${holder}, but its process ${owner.pid} has died. ${wayOut} with ${FORCE_UNLOCK}.`;
}
