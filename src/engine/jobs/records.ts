import {
  existsSync,
  readFileSync,
  renameSync,
  watch,
  writeFileSync,
  type FSWatcher,
} from 'node:fs';
import { join } from 'node:path';
import { debug } from '../base/log';
import type { FamilyTraits } from '../platform/family';
import type { ProcessId } from '../platform/process';
import type { JobOutcome, JobProgress, Site } from './job';

/** The files in a job's folder, through which engines and its supervisor talk. */
interface Records {
  /** Written by the engine before the supervisor hears of the job. */
  supervisor: ProcessId;
  /** In place of `supervisor`, for a job in a container. The other records are then copies. */
  remote: { runner: string; container: string; node: string | null; purpose: Site['purpose'] };
  /** Written before the first process starts, so that it can be ended without the supervisor. */
  processes: FamilyTraits & { killGraceMs: number };
  progress: JobProgress;
  stop: true;
  /** The job's share of the run's budget, which is its cap once this engine is gone. */
  share: { usd: number; engine: ProcessId };
  /** Written once none of the job's processes is left. */
  outcome: JobOutcome;
}

/** The path of the job's readable log. */
export const jobLog = (folder: string) => join(folder, 'output.log');

const recordFile = (folder: string, name: keyof Records) => join(folder, `${name}.json`);

export function writeRecord<Name extends keyof Records>(
  folder: string,
  name: Name,
  value: Records[Name],
): void {
  const draft = join(folder, `${name}.${process.pid}.draft`);
  writeFileSync(draft, JSON.stringify(value));
  renameSync(draft, recordFile(folder, name));
}

export function readRecord<Name extends keyof Records>(
  folder: string,
  name: Name,
): Records[Name] | undefined {
  try {
    return JSON.parse(readFileSync(recordFile(folder, name), 'utf8')) as Records[Name];
  } catch (error) {
    // A power cut can leave a record empty, which is treated as missing.
    if (error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === 'ENOENT') return;
    throw error;
  }
}

/**
 * Whether the job has a record. A folder is not enough, since the engine may have died right after
 * creating it.
 */
export const wasLaunched = (folder: string) =>
  (['supervisor', 'remote', 'processes', 'outcome'] as const).some((name) =>
    existsSync(recordFile(folder, name)),
  );

const POLL_MS = 250;

/**
 * Calls `listener` when one of the records is written, and also periodically. Returns a function
 * that stops watching.
 */
export function watchRecords(folder: string, names: (keyof Records)[], listener: () => void) {
  const timer = setInterval(listener, POLL_MS);
  let watcher: FSWatcher | undefined;
  // The system may be out of watches, or the file system may not support them. Polling is enough.
  const onError = (error: unknown) => {
    debug(`${folder} cannot be watched, so it is polled`, error);
    watcher?.close();
  };
  try {
    watcher = watch(folder, (_, file) => {
      if (names.some((name) => file === `${name}.json`)) listener();
    }).on('error', onError);
  } catch (error) {
    onError(error);
  }
  return () => {
    clearInterval(timer);
    watcher?.close();
  };
}
