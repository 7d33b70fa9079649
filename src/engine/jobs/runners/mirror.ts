// Mirrors a remote job's folder and worktree locally, so that other code can treat it as a local
// job.
import { appendFileSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { createQueue } from '../../base/queue';
import { Git } from '../../git/git';
import { removeStaleLocks } from '../../git/worktrees';
import type { JobProgress, JobStatus } from '../job';
import { jobLog, readRecord, writeRecord } from '../records';
import { hasWorktree, INSIDE, readContainer, saveContainer, type Container } from './container';
import { exchange, Gone } from './link';
import { send, type Reply } from './protocol';
import { WorkTree, type Scope } from './work';

export const folderInside = (folder: string) => `${INSIDE.jobs}/${basename(folder)}`;

function repositoryOf({ cwd, commonDir }: Container) {
  const git = new Git(cwd, { env: { GIT_DIR: commonDir } });
  return { checkout: cwd, commonDir, home: dirname(commonDir), git, queue: createQueue() };
}

export const workTreeOf = (container: Container, scope: Scope) =>
  new WorkTree(repositoryOf(container), container.cwd, scope);

/**
 * Applies a container's work to the local worktree. The record is updated last, so the step is
 * repeated after a crash.
 */
async function takeWork(container: Container, reply: Reply, pack: Buffer): Promise<void> {
  if (reply.type !== 'work' || !container.synced || !hasWorktree(container)) return;
  const { scope, work } = container.synced;
  const tree = workTreeOf(container, scope);
  await tree.unpack(reply.work, pack);
  await tree.move(work, reply.work);
  container.synced = { scope, work: reply.work };
  saveContainer(container);
}

/** Fetches what has changed in a container while no job ran there, as from a terminal. */
export async function fetchWork(container: Container, signal?: AbortSignal): Promise<void> {
  await exchange(container, {
    signal,
    begin(input) {
      const { synced } = container;
      if (synced) send(input, { type: 'fetch', scope: synced.scope, since: synced.work });
      else send(input, { type: 'find', programs: [] });
    },
    onReply: (reply, pack) => takeWork(container, reply, pack),
  });
}

/** One connection for each job, however many in this process watch it. */
const mirrors = new Map<string, Mirror>();

export function mirrorOf(folder: string, signal?: AbortSignal): Mirror {
  const mirror = mirrors.get(folder) ?? new Mirror(folder, signal);
  mirrors.set(folder, mirror);
  return mirror;
}

class Mirror {
  /** Resolves once the job's outcome is in its folder, or the first watcher has left. */
  readonly ended: Promise<void>;
  private input: Writable | undefined;
  /** Not written to disk: if the container cannot be reached, a resume adopts the job instead. */
  private isToStop = false;
  private progress: JobProgress;

  constructor(
    private readonly folder: string,
    private readonly signal?: AbortSignal,
  ) {
    this.progress = readRecord(folder, 'progress') ?? { costUSD: null, activity: null };
    this.ended = this.follow().finally(() => mirrors.delete(folder));
  }

  stop(): void {
    this.isToStop = true;
    if (this.input) send(this.input, { type: 'stop', folder: folderInside(this.folder) });
  }

  private async follow(): Promise<void> {
    const remote = readRecord(this.folder, 'remote');
    if (readRecord(this.folder, 'outcome')) return;
    const container = remote && readContainer(remote.container);
    if (!container) return this.interrupt('Its container was removed.');
    try {
      const status = await this.statusFrom(container);
      if (!status) throw new Gone(`The job never reached the container ${container.name}.`);
      if (status.state !== 'ended') {
        return this.interrupt(
          `The container ${container.name} was stopped, or its supervisor died.`,
        );
      }
      if (remote.purpose === 'setup') {
        saveContainer({ ...container, isSetUp: status.end.kind === 'succeeded' });
      }
      writeRecord(this.folder, 'outcome', status);
    } catch (error) {
      if (this.signal?.aborted) return;
      if (!(error instanceof Gone)) throw error;
      saveContainer({ ...container, placement: null });
      this.interrupt(error.message);
    }
  }

  private async statusFrom(container: Container): Promise<JobStatus | undefined> {
    const { folder, signal } = this;
    const log = jobLog(folder);
    // Only an engine writes this worktree, so any lock was left by one that was killed.
    const branch = container.synced?.scope.branch ?? undefined;
    removeStaleLocks(repositoryOf(container), container.cwd, branch);
    const { status } = await exchange(container, {
      signal,
      begin: (input) => {
        if (!container.synced) throw new Gone(`The container ${container.name} got no work.`);
        const { scope, work: since } = container.synced;
        const logBytes = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
        send(input, { type: 'follow', folder: folderInside(folder), logBytes, scope, since });
        this.input = input;
        if (this.isToStop) this.stop();
      },
      onReply: (reply, body) => {
        if (reply.type === 'log') appendFileSync(log, body);
        if (reply.type !== 'progress') return takeWork(container, reply, body);
        writeRecord(folder, 'progress', (this.progress = reply.progress));
      },
      onCut: (cause) => {
        const activity = cause === null ? this.progress.activity : `Reconnecting. ${cause}`;
        writeRecord(folder, 'progress', { ...this.progress, activity });
      },
    });
    return status;
  }

  /**
   * Records the job as stopped, not failed, since it was not at fault. The last fetched work is
   * kept.
   */
  private interrupt(cause: string): void {
    appendFileSync(jobLog(this.folder), `${cause}\n`);
    writeRecord(this.folder, 'outcome', {
      ...this.progress,
      end: { kind: 'stopped' },
      endedAt: new Date().toISOString(),
      deniedTools: [],
      answer: null,
      interruption: cause,
    });
  }
}
