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
  /** Written once none of the job's processes is left. */
  outcome: JobOutcome;
}

/** By folder, the supervisors of jobs that are not watched yet. A job can outrun its watcher. */
export const justLaunched = new Map<string, ProcessId>();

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
    // A power cut can leave a record empty, which says as much as a missing one.
    if (error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === 'ENOENT') return;
    throw error;
  }
}

/** A folder alone proves nothing: its engine may have died before it wrote the first record. */
export const wasLaunched = (folder: string) =>
  (['supervisor', 'remote', 'processes', 'outcome'] as const).some((name) =>
    existsSync(recordFile(folder, name)),
  );

const POLL_MS = 250;

/** Calls back when one of the records is written, and now and then anyway. Returns how to stop. */
export function watchRecords(folder: string, names: (keyof Records)[], listener: () => void) {
  const timer = setInterval(listener, POLL_MS);
  let watcher: FSWatcher | undefined;
  // The system is out of watches, or the disk has none. The timer is enough.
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
