import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { createFrom, displace, readOwnerFile, withDraft, type OwnerFile } from './owner-file';

export interface LockRequest {
  run: string | null;
  purpose: 'run' | 'resume' | 'gc';
}

export interface Lock {
  release(): void;
}

export interface TakenLock extends Lock {
  /** Leaves the lock as it was found: free, or with the dead holder that it passed from. */
  giveBack(): void;
}

/** Everything but `alive` is null when the lock file is damaged. */
export interface LockHolder {
  run: string | null;
  purpose: LockRequest['purpose'] | null;
  pid: number | null;
  host: string | null;
  alive: boolean;
}

const FORCE_UNLOCK = '`planloom runs cleanup --force-unlock`';
const CONTESTED = 'Another Planloom process is taking over the lock on this repository.';

const lockFile = (stateFolder: string) => join(stateFolder, 'repo.lock');

/** Refuses when the lock is held. A dead holder's lock passes only to a resume of its own run. */
export function acquireLock(stateFolder: string, request: LockRequest): TakenLock {
  const file = lockFile(stateFolder);
  mkdirSync(stateFolder, { recursive: true });
  return withDraft(file, request, (draft) => {
    let predecessor: object | null = null;
    while (!createFrom(draft, file)) {
      const held = readOwnerFile<LockRequest>(file);
      if (!held) continue;
      const inherits = request.purpose === 'resume' && held.owner?.run === request.run;
      if (held.alive || !inherits) throw new Refusal(explain(file, held));
      const outcome = displace(file, held.text, draft, () => renameSync(draft.path, file));
      if (outcome === 'contested') throw new Refusal(CONTESTED);
      if (outcome === 'changed') continue;
      predecessor = held.owner;
      break;
    }
    const isMine = () => readOwnerFile(file)?.text === draft.text;
    const release = () => void (isMine() && rmSync(file, { force: true }));
    return {
      release,
      giveBack() {
        if (!predecessor || !isMine()) return release();
        try {
          withDraft(file, predecessor, ({ path }) => renameSync(path, file));
        } finally {
          // On a full disk it is still this process's, which may live on for days.
          release();
        }
      },
    };
  });
}

export function lockHolder(stateFolder: string): LockHolder | null {
  const held = readOwnerFile<LockRequest>(lockFile(stateFolder));
  if (!held) return null;
  const { run = null, purpose = null, pid = null, host = null } = held.owner ?? {};
  return { run, purpose, pid, host, alive: held.alive };
}

/** Why a new run could not take the lock now, and what to do. */
export function lockProblem(stateFolder: string): string | null {
  const file = lockFile(stateFolder);
  const held = readOwnerFile<LockRequest>(file);
  return held && explain(file, held);
}

/** False when there is no lock. Refuses when its holder is alive. */
export function removeDeadLock(stateFolder: string): boolean {
  const file = lockFile(stateFolder);
  for (;;) {
    const held = readOwnerFile<LockRequest>(file);
    if (!held) return false;
    if (held.alive) throw new Refusal(explain(file, held));
    const remove = () => rmSync(file);
    const outcome = withDraft(file, {}, (draft) => displace(file, held.text, draft, remove));
    if (outcome === 'contested') throw new Refusal(CONTESTED);
    if (outcome === 'displaced') return true;
  }
}

function explain(file: string, { owner, alive }: OwnerFile<LockRequest>): string {
  if (!owner) return `The lock ${file} names no holder. Remove it with ${FORCE_UNLOCK}.`;
  const isRun = owner.purpose !== 'gc';
  const holder = `${isRun ? `Run ${owner.run}` : 'A cleanup'} holds the lock on this repository`;
  if (owner.host !== hostname()) {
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
