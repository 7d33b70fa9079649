import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ulid } from 'ulid';
import { formatDuration } from '../../base/words';
import { interruptionOf, RunnerError, type Job, type JobStatus, type Site } from '../../jobs/job';
import { jobLog } from '../../jobs/records';
import { logTail, runJob, type JobControls } from '../../jobs/watch';
import { usesContainers, type RunTask } from '../core/spec';
import { jobsFolder } from '../storage/paths';
import { Stopped, TaskFailure } from './failure';
import { pythonLinks, pythonPathFor } from './linked-source';
import type { Run } from './run';
import { runnerOf } from './runner';

/** Where a job runs, and for whom. */
export interface JobSite {
  /** A task, or the merge into the base branch. */
  owner: Pick<RunTask, 'id' | 'slug' | 'writes'>;
  slot: number;
  cwd: string;
  /** Aborted when the job must stop. */
  signal?: AbortSignal;
}

type NewJob = Pick<Job, 'folder' | 'work' | 'capUSD'> & Partial<Pick<Job, 'env'>>;

const purposeOf = ({ work }: NewJob) =>
  work.kind === 'agent' && work.access === 'read-only' ? 'review' : 'turn';

/** Starts a job in the run's runner. Every job of a run starts here. */
export async function launch(
  run: Run,
  site: JobSite,
  job: NewJob,
  purpose: Site['purpose'] = purposeOf(job),
): Promise<void> {
  const { owner, slot, cwd } = site;
  const { id, writes } = owner;
  const signal = AbortSignal.any([run.detaching.signal, ...(site.signal ? [site.signal] : [])]);
  const onWait = (reason: string) => show(run, id, reason);
  const where = { cwd, purpose, writes, signal, onWait };
  const runner = runnerOf(run);
  const needsSetup = run.config.planloom.setup && (purpose === 'turn' || purpose === 'verify');
  try {
    signal.throwIfAborted();
    // A container that replaces a lost one has the worktree's files, but not the ignored ones.
    while ((await runner.prepare(where)).isBare && needsSetup) await runCommand(run, 'setup', site);
    await runner.start(
      {
        ...job,
        cwd,
        secrets: run.secrets.all(),
        env: {
          ...(!usesContainers(run.config) &&
            pythonPathFor(pythonLinks(run.state.spec.checkout), cwd)),
          ...job.env,
          PLANLOOM_RUN_ID: run.id,
          PLANLOOM_TASK_ID: id,
          PLANLOOM_SLOT: String(run.firstSlot + slot),
        },
        timeoutMs: run.config.concurrency.perSubagentTimeoutMs,
        killGraceMs: run.config.planloom.killGraceMs,
      },
      where,
    );
  } catch (error) {
    throw signal.aborted && (error as Error).name === 'AbortError' ? new Stopped() : error;
  } finally {
    run.commands.delete(id);
  }
}

/** Says what is being done for a task that has no agent at work. */
function show(run: Run, id: string, activity: string): void {
  run.commands.set(id, activity);
  run.journal.onEvent();
}

/** Like `runJob`, but throws `Stopped` if this process detaches from the run. */
export async function runJobOf(
  run: Run,
  folder: string,
  start: (() => Promise<void>) | null,
  controls: JobControls,
): Promise<JobStatus> {
  const status = await runJob(folder, start, { ...controls, detach: run.detaching.signal });
  if (run.detaching.signal.aborted) throw new Stopped();
  return status;
}

type CommandName = 'setup' | 'verify' | 'check';

/** Runs a task's own `check`, or the config's `setup` or `verify` command if it has one. */
export async function runCommand(
  run: Run,
  name: CommandName,
  site: JobSite,
  line = name === 'check' ? undefined : run.config.planloom[name],
): Promise<void> {
  if (!line) return;
  let { folder, status } = await runOnce(run, name, line, site);
  const cause = interruptionOf(status);
  if (cause && !site.signal?.aborted) {
    run.note(`The ${name} command was interrupted, and runs again. ${cause}`);
    ({ folder, status } = await runOnce(run, name, line, site));
    const again = interruptionOf(status);
    if (again) throw new RunnerError(`The ${name} command was interrupted twice. ${again}`);
  }
  const end = status.state === 'ended' ? status.end.kind : 'lost';
  if (end === 'succeeded') return;
  if (end === 'stopped' && site.signal?.aborted) throw new Stopped();
  const limit = formatDuration(run.config.concurrency.perSubagentTimeoutMs);
  const how = end === 'timeout' ? `did not end in ${limit}` : 'failed';
  pointAtTask(run, site, jobLog(folder));
  const message = `The ${name} command ${how}: ${line}\n${logTail(folder)}`.trim();
  const exit = status.state === 'ended' && status.end.kind === 'failed' ? status.end.exit : end;
  throw new TaskFailure(`${name}_failed`, message, { job: basename(folder), exit });
}

/**
 * Replaces the path of a check's scratch worktree in its log with the task's own, since that is
 * where a fix must be made.
 */
function pointAtTask({ state }: Run, { owner, cwd }: JobSite, log: string): void {
  const own = state.tasks.get(owner.id)?.started?.worktree_path;
  if (!own || own === cwd || !existsSync(log)) return;
  // Latin-1 preserves every byte, whatever the log's real encoding is.
  const bytesOf = (path: string) => Buffer.from(path).toString('latin1');
  const text = readFileSync(log, 'latin1');
  writeFileSync(log, text.split(bytesOf(cwd)).join(bytesOf(own)), 'latin1');
}

async function runOnce(run: Run, name: CommandName, line: string, site: JobSite) {
  const { id, slug } = site.owner;
  const folder = join(jobsFolder(run.folder), `${slug}_${name}-${ulid()}`);
  const start = async () => {
    await launch(
      run,
      site,
      { folder, work: { kind: 'command-line', line }, capUSD: null },
      name === 'check' ? 'verify' : name,
    );
    show(run, id, `Running ${name}: ${line}`);
  };
  try {
    return { folder, status: await runJobOf(run, folder, start, site) };
  } finally {
    run.commands.delete(id);
  }
}
