import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { debug, logFailure } from '../base/log';
import { Family } from '../platform/family';
import { isAlive, signalProcess } from '../platform/process';
import type { JobProgress, JobStatus } from './job';
import { jobLog, readRecord, watchRecords, writeRecord } from './records';

const isRemote = (folder: string) => readRecord(folder, 'remote') !== undefined;

/** The connection to a job that runs in a container. Loaded on demand: no local job needs it. */
const mirrorOf = async (folder: string, signal?: AbortSignal) =>
  (await import('./runners/mirror')).mirrorOf(folder, signal);

/** Reads a job's status from its folder, whether it runs locally or in a container. */
export function readJob(folder: string): JobStatus {
  const ended = (): JobStatus | undefined => {
    const outcome = readRecord(folder, 'outcome');
    return outcome && { state: 'ended', ...outcome };
  };
  const unfinished = (): JobStatus => {
    const supervisor = readRecord(folder, 'supervisor');
    // A job in a container runs until its container says otherwise.
    const alive = supervisor ? isAlive(supervisor) : isRemote(folder);
    const progress = readRecord(folder, 'progress') ?? { costUSD: null, activity: null };
    // The supervisor may have recorded the outcome and exited since the first read.
    return ended() ?? { state: alive ? 'running' : 'lost', ...progress };
  };
  return ended() ?? unfinished();
}

/**
 * Resolves when the job has ended or is lost, and all of its processes have exited. If `signal`
 * aborts, it resolves with the current status and the job continues. It rejects if the job's
 * container cannot be reached.
 */
export async function watchJob(
  folder: string,
  onProgress: (progress: JobProgress) => void,
  signal?: AbortSignal,
): Promise<JobStatus> {
  let wake = () => {};
  const onChange = () => wake();
  const unwatch = watchRecords(folder, ['progress', 'outcome'], onChange);
  signal?.addEventListener('abort', onChange);
  try {
    let failure: Promise<void> | undefined;
    if (isRemote(folder) && readJob(folder).state === 'running') {
      const { ended } = await mirrorOf(folder, signal);
      void ended.catch(() => void (failure = ended)).then(onChange);
    }
    for (let told: JobProgress = { costUSD: null, activity: null }; ;) {
      const status = readJob(folder);
      if (status.state === 'lost') await endAbandoned(folder);
      if (status.state !== 'running' || signal?.aborted) return status;
      const changed = new Promise<void>((resolve) => (wake = resolve));
      const { costUSD, activity } = status;
      if (costUSD !== told.costUSD || activity !== told.activity) {
        onProgress((told = { costUSD, activity }));
      }
      await (failure ?? changed);
    }
  } finally {
    unwatch();
    signal?.removeEventListener('abort', onChange);
  }
}

export interface JobControls {
  /** Aborting it stops the job. */
  signal?: AbortSignal;
  /** Aborting it returns at once, and leaves the job running for another process to adopt. */
  detach?: AbortSignal;
  onProgress?: (progress: JobProgress) => void;
}

/**
 * Calls `start`, if given, and waits for the job in `folder` to end. Every agent and command is run
 * through here. None of the job's processes is left when it returns, unless it was detached.
 */
export async function runJob(
  folder: string,
  start: (() => Promise<void>) | null,
  { signal, detach, onProgress = () => {} }: JobControls,
): Promise<JobStatus> {
  await start?.();
  let stopping: Promise<void> | undefined;
  const stop = () => void (stopping = stopJob(folder).catch(logFailure(`Stopping ${folder}`)));
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  try {
    const status = await watchJob(folder, onProgress, detach);
    if (!detach?.aborted) await stopping;
    return status;
  } finally {
    signal?.removeEventListener('abort', stop);
  }
}

/** Stops the job, whatever its state, and resolves once all of its processes have exited. */
export async function stopJob(folder: string): Promise<void> {
  const isRunning = readJob(folder).state === 'running';
  if (isRunning && isRemote(folder)) (await mirrorOf(folder)).stop();
  else if (isRunning) {
    try {
      writeRecord(folder, 'stop', true);
    } catch (error) {
      // The disk is probably full, so send a signal instead.
      debug(`The stop request for ${folder} could not be written`, error);
      const supervisor = readRecord(folder, 'supervisor');
      if (supervisor) signalProcess(supervisor, 'SIGTERM');
    }
  }
  await watchJob(folder, () => {});
}

/** Kills the processes of a job whose supervisor is gone, since nothing enforces its limits. */
async function endAbandoned(folder: string): Promise<void> {
  const processes = readRecord(folder, 'processes');
  const ending = processes && (await new Family(processes).end(processes.killGraceMs));
  if (ending?.problem) throw new Error(`The supervisor of ${folder} has died. ${ending.problem}`);
}

const TAIL_BYTES = 8000;
const TAIL_LINES = 60;

/** The last lines of the job's log. */
export function logTail(folder: string): string {
  const log = jobLog(folder);
  if (!existsSync(log)) return '';
  const start = Math.max(0, statSync(log).size - TAIL_BYTES);
  const buffer = Buffer.alloc(TAIL_BYTES);
  const fd = openSync(log, 'r');
  try {
    const text = buffer.toString('utf8', 0, readSync(fd, buffer, 0, TAIL_BYTES, start));
    const lines = text.trimEnd().split('\n');
    if (start > 0 && lines.length > 1) lines.shift();
    return lines.slice(-TAIL_LINES).join('\n');
  } finally {
    closeSync(fd);
  }
}
