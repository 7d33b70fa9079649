import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { entriesOf } from '../../git/worktrees';
import type { ProcessId } from '../../platform/process';
import { backUpLease, backUpRun, restoreIfCleaned } from './backup';
import {
  createFrom,
  displace,
  readOwnerFile,
  withDraft,
  type Draft,
  type OwnerFile,
} from './owner-file';

export interface Lock {
  release(): void;
  /** Keeps the lease for another process, which can take it as soon as this one has exited. */
  passTo(successor: ProcessId): void;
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

const CONTESTED = 'Another Planloom process is taking over the lock on this repository.';
const NEW_RUN: LockRequest = { run: '', purpose: 'run' };
/** The size of each lease's range of slots, which is more than a run's agents and checks use. */
const SLOTS_PER_LEASE = 100;

/**
 * Takes a lease, or throws a `Refusal`. Only the same run can take over a dead holder's lease, and
 * it keeps that lease's slots.
 *
 * Two requests that exclude each other may take different lease numbers at the same time. Each
 * therefore reads the leases again after taking its number. At least the later one sees the other,
 * releases its lease and starts over.
 */
export function acquireLock(stateFolder: string, request: LockRequest): TakenLock {
  mkdirSync(stateFolder, { recursive: true });
  return withDraft(leaseFile(stateFolder, 0), request, (draft) => {
    for (;;) {
      const leases = readLeases(stateFolder);
      const { obstacle, inherited } = judge(leases, request);
      if (obstacle) throw new Refusal(explain(obstacle));
      if (inherited) {
        const { file, owner } = inherited;
        const replace = () => renameSync(draft.path, file);
        if (displaceLease(inherited, draft, replace)) return lockOn(file, draft, request, owner);
        continue;
      }
      let number = 0;
      while (leases.some((lease) => lease.number === number)) number++;
      const file = leaseFile(stateFolder, number);
      if (!createFrom(draft, file)) continue;
      const isRival = (lease: Lease) => lease.file !== file && excludes(lease, request);
      if (!readLeases(stateFolder).some(isRival)) return lockOn(file, draft, request, null);
      rmSync(file, { force: true });
    }
  });
}

function judge(leases: Lease[], request: LockRequest): { obstacle?: Lease; inherited?: Lease } {
  const goesOn = request.purpose === 'resume' || request.purpose === 'merge';
  const own = goesOn ? leases.filter(({ owner }) => owner?.run === request.run) : [];
  if (own.length > 0) return { obstacle: own.find(({ alive }) => alive), inherited: own[0] };
  return { obstacle: leases.find((lease) => excludes(lease, request)) };
}

function lockOn(
  file: string,
  draft: Draft,
  { run }: LockRequest,
  predecessor: object | null,
): TakenLock {
  const stateFolder = dirname(file);
  backUpLease(file, draft.text);
  const isMine = () => {
    restoreIfCleaned(stateFolder);
    return readOwnerFile(file)?.text === draft.text;
  };
  const release = () => {
    if (!isMine()) return;
    if (run) backUpRun(join(stateFolder, run));
    backUpLease(file, null);
    rmSync(file, { force: true });
  };
  return {
    release,
    passTo(successor) {
      const held = JSON.parse(draft.text) as object;
      if (isMine()) withDraft(file, { ...held, successor }, ({ path }) => renameSync(path, file));
    },
    giveBack() {
      if (!predecessor || !isMine()) return release();
      try {
        withDraft(file, predecessor, ({ path }) => renameSync(path, file));
        backUpLease(file, null);
      } finally {
        // If the write failed, as on a full disk, this process still owns the lease. It is
        // released, since the process may live for days.
        release();
      }
    },
  };
}

/** False if the lease has changed since it was read. */
function displaceLease({ file, text }: Lease, draft: Draft, replaceOrRemove: () => void): boolean {
  const outcome = displace(file, text, draft, replaceOrRemove);
  if (outcome === 'contested') throw new Refusal(CONTESTED);
  return outcome === 'displaced';
}

/** A lease of this run, or of any run. One with a live holder is preferred. */
function leaseOf(stateFolder: string, run?: string): Lease | undefined {
  const leases = readLeases(stateFolder).filter(({ owner }) => !run || owner?.run === run);
  return leases.find(({ alive }) => alive) ?? leases[0];
}

/** The holder of this run's lease, or of any. */
export function lockHolder(stateFolder: string, ofRun?: string): LockHolder | null {
  const lease = leaseOf(stateFolder, ofRun);
  if (!lease) return null;
  const { run = null, purpose = null, pid = null, host = null } = lease.owner ?? {};
  return { run, purpose, pid, host, alive: lease.alive };
}

/** What a run adds to each of its slots, so that no two live runs have the same `PLANLOOM_SLOT`. */
export const firstSlotOf = (runFolder: string) =>
  (leaseOf(dirname(runFolder), basename(runFolder))?.number ?? 0) * SLOTS_PER_LEASE;

/** Why the request, by default a new run's, would be refused now, and what to do. */
export function lockProblem(
  stateFolder: string,
  request = NEW_RUN,
  passOver: (lease: Lease) => boolean = () => false,
): string | null {
  const leases = readLeases(stateFolder).filter((lease) => !passOver(lease));
  const { obstacle } = judge(leases, request);
  return obstacle ? explain(obstacle) : null;
}

/** Removes the dead holders' leases that `chosen` picks, and says whether there was any. */
export function removeDeadLeases(stateFolder: string, chosen: (lease: Lease) => boolean): boolean {
  for (let removed = false; ;) {
    const lease = readLeases(stateFolder).find((each) => !each.alive && chosen(each));
    if (!lease) return removed;
    const remove = () => rmSync(lease.file);
    if (withDraft(lease.file, {}, (draft) => displaceLease(lease, draft, remove))) removed = true;
  }
}

/** False when there is no lock. Refuses when every holder is alive. */
export function removeDeadLock(stateFolder: string): boolean {
  if (removeDeadLeases(stateFolder, () => true)) return true;
  const live = leaseOf(stateFolder);
  if (live) throw new Refusal(explain(live));
  return false;
}

// Leases record who is using the repository. Each holder has one numbered lease file, and
// `repo.lock` is the first.

export interface LockRequest {
  run: string | null;
  purpose: 'run' | 'resume' | 'merge' | 'gc';
  alongside?: boolean;
}

export interface Lease extends OwnerFile<LockRequest> {
  number: number;
  file: string;
}

const FORCE_UNLOCK = '`planloom runs cleanup --force-unlock`';

const leaseFile = (stateFolder: string, number: number) =>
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

/**
 * Whether a lease, even a dead holder's, keeps the request out. A run has one holder at a time.
 * Apart from that, only a new run is kept out, by other runs, unless it is started alongside them.
 */
function excludes({ owner }: Lease, request: LockRequest): boolean {
  // An earlier release's clean-up names no run, and holds the whole repository.
  if (!owner || owner.run === null || owner.run === request.run) return true;
  return request.purpose === 'run' && !request.alongside && drives(owner.purpose);
}

/** Whether a holder with this purpose schedules the run's tasks. */
export const drives = (purpose: LockRequest['purpose'] | null) =>
  purpose === 'run' || purpose === 'resume';

/** Who holds a lease, and what to do about it. */
function explain({ file, owner, alive, elsewhere }: Lease): string {
  if (!owner) return `The lock ${file} names no holder. Remove it with ${FORCE_UNLOCK}.`;
  const isRun = drives(owner.purpose);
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
    ? `Continue with \`planloom run resume ${owner.run}\`, or remove the lock`
    : 'Remove the lock';
  return `${holder}, but its process ${owner.pid} has died. ${wayOut} with ${FORCE_UNLOCK}.`;
}
