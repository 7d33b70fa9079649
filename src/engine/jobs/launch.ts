import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join, parse, resolve } from 'node:path';
import { debug } from '../base/log';
import { bundles, inheritedEnvironment } from '../platform/exec';
import { identify, isAlive, type ProcessId } from '../platform/process';
import { FREE, TAKEN, type Job, type Order, type Runner } from './job';
import { readRecord, writeRecord } from './records';

const script = join(bundles, 'supervisor.js');

/** How long an idle supervisor is kept: long enough for the next task to start after a landing. */
const IDLE_MS = 20_000;

/** Idle supervisors are reused, because starting Node is the most expensive thing that they do. */
const idle: Supervisor[] = [];

/** Starts supervisors until `count` are idle. Those that get no job exit by themselves. */
export function prestartSupervisor(count = 1): void {
  while (idle.length < count && existsSync(script)) new Supervisor().markIdle();
}

/**
 * Resolves once the job runs under its supervisor. A program that cannot start is a failed job;
 * this rejects only when no supervisor took it.
 */
export async function startJob(job: Job): Promise<void> {
  if (!existsSync(script)) throw new Error(`${script} is missing. Build or reinstall Planloom.`);
  mkdirSync(job.folder, { recursive: true });
  if (readRecord(job.folder, 'supervisor')) throw new Error(`${job.folder} already holds a job.`);
  const supervisor = idle.find(({ id }) => id && isAlive(id)) ?? new Supervisor();
  await supervisor.take({ ...job, folder: resolve(job.folder), cwd: resolve(job.cwd) });
}

/** Runs jobs in their worktrees, on this machine. */
export const localRunner: Runner = {
  prepare: () => Promise.resolve({ isBare: false }),
  start: startJob,
};

/**
 * The engine's handle on a supervisor process, which exits when it has no job and its stdin is
 * closed.
 */
class Supervisor {
  private readonly child = spawnSupervisor();
  readonly id: ProcessId | null = this.child.pid ? identify(this.child.pid) : null;
  private idleTimer: NodeJS.Timeout | undefined;
  /** Called with null once the supervisor has taken the job, or with the reason why it did not. */
  private onAnswer: (refusal: string | null) => void = () => {};

  constructor() {
    const { child } = this;
    let stderr = '';
    const onGone = (why: string) => {
      this.markBusy();
      this.onAnswer(stderr.trim() || why);
    };
    child.on('error', (error) => onGone(error.message));
    child.on('close', (code, signal) => onGone(`it ended with ${signal ?? code}`));
    child.stdin.on('error', (error) => {
      debug(`Supervisor ${child.pid} could not be reached`, error);
      child.stdin.destroy();
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr += text;
      debug(`Supervisor ${child.pid}: ${text.trimEnd()}`);
    });
    child.stdout.setEncoding('utf8').on('data', (answers: string) => {
      if (answers.includes(TAKEN)) this.onAnswer(null);
      if (answers.includes(FREE)) this.markIdle();
    });
    this.keepProcessAlive(false);
  }

  markIdle(): void {
    idle.push(this);
    this.idleTimer = setTimeout(() => this.close(), IDLE_MS).unref();
  }

  async take(job: Job): Promise<void> {
    this.markBusy();
    const answer = new Promise<string | null>((done) => (this.onAnswer = done));
    this.keepProcessAlive(true);
    try {
      if (this.id) {
        // The record is written first, so that a crash can never leave a running job without one.
        writeRecord(job.folder, 'supervisor', this.id);
        const order: Order = { job, engineEnv: inheritedEnvironment() };
        this.child.stdin.write(`${JSON.stringify(order)}\n`);
      } else this.close();
      const refusal = await answer;
      if (refusal !== null) throw new Error(`The supervisor did not start: ${refusal}`);
    } catch (error) {
      this.close();
      throw error;
    } finally {
      this.keepProcessAlive(false);
    }
  }

  private markBusy(): void {
    clearTimeout(this.idleTimer);
    if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
  }

  private close(): void {
    this.markBusy();
    this.child.stdin.destroy();
  }

  /** Sets whether the supervisor keeps this process from exiting. */
  private keepProcessAlive(keep: boolean): void {
    const { child } = this;
    for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) {
      if (keep) handle.ref();
      else handle.unref();
    }
  }
}

/** This avoids execa, which waits for a subprocess to end. A supervisor outlives the engine. */
function spawnSupervisor(): ChildProcessWithoutNullStreams {
  // `NODE_*` variables are meant for the user's programs. Loading extra certificates would double
  // the supervisor's start-up time.
  const inherited = Object.entries(process.env).filter(([name]) => !/^NODE_/i.test(name));
  return spawn(process.execPath, [script], {
    // Windows cannot remove a process's working directory.
    cwd: parse(script).root,
    // In the desktop editor, `execPath` is Electron.
    env: { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    windowsHide: true,
  });
}
