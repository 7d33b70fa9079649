import { basename, join } from 'node:path';
import { ulid } from 'ulid';
import { formatDuration } from '../../base/format';
import type { Job, JobProgress, JobStatus } from '../../jobs/job';
import { startJob } from '../../jobs/launch';
import { logTail, stopJob, watchJob } from '../../jobs/watch';
import { usesContainers } from '../core/runner';
import type { TaskState } from '../core/state';
import { jobsFolder } from '../storage/paths';
import { Stopped, TaskFailure } from './failure';
import { pythonLinks, pythonPathFor } from './python-source';
import type { Run } from './run';

/** Where a task's job runs. */
export interface JobSite {
  task: TaskState;
  slot: number;
  cwd: string;
  /** Aborted when the job must stop. */
  signal?: AbortSignal;
}

export async function launch(
  run: Run,
  { task, slot, cwd, signal }: JobSite,
  job: Pick<Job, 'folder' | 'work' | 'capUSD'> & Partial<Pick<Job, 'env'>>,
): Promise<void> {
  if (signal?.aborted || run.detaching.signal.aborted) throw new Stopped();
  await startJob({
    ...job,
    cwd,
    secrets: run.secrets.all(),
    env: {
      ...(!usesContainers(run.config) && pythonPathFor(pythonLinks(run.state.spec.checkout), cwd)),
      ...job.env,
      PLANLOOM_RUN_ID: run.id,
      PLANLOOM_TASK_ID: task.task.id,
      PLANLOOM_SLOT: String(run.firstSlot + slot),
    },
    timeoutMs: run.config.concurrency.perSubagentTimeoutMs,
    killGraceMs: run.config.planloom.killGraceMs,
  });
}

/** Waits for a job's end, and stops it when `signal` aborts. Nothing of it runs afterwards. */
export async function follow(
  run: Run,
  folder: string,
  signal: AbortSignal | undefined,
  onProgress: (progress: JobProgress) => void,
): Promise<JobStatus> {
  const stop = () => run.inBackground(stopJob(folder));
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  try {
    const status = await watchJob(folder, onProgress, run.detaching.signal);
    if (run.detaching.signal.aborted) throw new Stopped();
    if (status.state === 'lost') await stopJob(folder);
    return status;
  } finally {
    signal?.removeEventListener('abort', stop);
  }
}

/** Runs the config's `setup` or `verify` command, if it has one. */
export async function runCommand(run: Run, name: 'setup' | 'verify', site: JobSite): Promise<void> {
  const line = run.config.planloom[name];
  if (!line) return;
  const { id, slug } = site.task.task;
  const folder = join(jobsFolder(run.folder), `${slug}_${name}-${ulid()}`);
  run.commands.set(id, `Running ${name}: ${line}`);
  run.journal.onEvent();
  const status = await launch(run, site, {
    folder,
    work: { kind: 'command-line', line },
    capUSD: null,
  })
    .then(() => follow(run, folder, site.signal, () => undefined))
    .finally(() => run.commands.delete(id));
  const end = status.state === 'ended' ? status.end.kind : 'lost';
  if (end === 'succeeded') return;
  if (end === 'stopped' && site.signal?.aborted) throw new Stopped();
  const limit = formatDuration(run.config.concurrency.perSubagentTimeoutMs);
  const how = end === 'timeout' ? `did not end in ${limit}` : 'failed';
  const message = `The ${name} command ${how}: ${line}\n${logTail(folder)}`.trim();
  throw new TaskFailure(`${name}_failed`, message, { job: basename(folder) });
}
