import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join, parse, resolve } from 'node:path';
import { inheritedEnvironment } from '../platform/environment';
import { identify, isAlive, type ProcessId } from '../platform/process';
import { FREE, TAKEN, type Job, type Order } from './job';
import { readRecord, writeRecord } from './records';

const bundles = __filename.endsWith('.ts') ? resolve(__dirname, '../../../dist') : __dirname;
const script = join(bundles, 'supervisor.js');

/** Long enough to bridge a landing or a wait for one; short enough not to sit in an editor. */
const IDLE_MS = 20_000;

/** Starting Node costs more than all else that a supervisor does, so each takes job after job. */
const idle: Supervisor[] = [];

/** Has `count` supervisors ready for the jobs to come. Those that get none leave by themselves. */
export function prestartSupervisor(count = 1): void {
  while (idle.length < count && existsSync(script)) new Supervisor().rest();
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

/** The engine's end of a supervisor, which leaves when it has no job and its stdin is closed. */
class Supervisor {
  private readonly child = spawnSupervisor();
  readonly id: ProcessId | null = this.child.pid ? identify(this.child.pid) : null;
  private dismissal: NodeJS.Timeout | undefined;
  /** Gets null once it has taken the job; otherwise why it did not. */
  private onAnswer: (refusal: string | null) => void = () => {};

  constructor() {
    const { child } = this;
    let said = '';
    const onGone = (why: string) => {
      this.wake();
      this.onAnswer(said.trim() || why);
    };
    child.on('error', (error) => onGone(error.message));
    child.on('close', (code, signal) => onGone(`it ended with ${signal ?? code}`));
    child.stdin.on('error', () => child.stdin.destroy());
    child.stderr.setEncoding('utf8').on('data', (text: string) => (said += text));
    child.stdout.setEncoding('utf8').on('data', (answers: string) => {
      if (answers.includes(TAKEN)) this.onAnswer(null);
      if (answers.includes(FREE)) this.rest();
    });
    this.holdOpen(false);
  }

  rest(): void {
    idle.push(this);
    this.dismissal = setTimeout(() => this.dismiss(), IDLE_MS).unref();
  }

  async take(job: Job): Promise<void> {
    this.wake();
    const answer = new Promise<string | null>((settle) => (this.onAnswer = settle));
    this.holdOpen(true);
    try {
      if (this.id) {
        // The record comes first: whenever this process dies, no job can start that has none.
        writeRecord(job.folder, 'supervisor', this.id);
        const order: Order = { job, engineEnv: inheritedEnvironment() };
        this.child.stdin.write(`${JSON.stringify(order)}\n`);
      } else this.dismiss();
      const refusal = await answer;
      if (refusal !== null) throw new Error(`The supervisor did not start: ${refusal}`);
    } catch (error) {
      this.dismiss();
      throw error;
    } finally {
      this.holdOpen(false);
    }
  }

  private wake(): void {
    clearTimeout(this.dismissal);
    if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
  }

  private dismiss(): void {
    this.wake();
    this.child.stdin.destroy();
  }

  /** Whether the supervisor keeps this process from exiting. */
  private holdOpen(hold: boolean): void {
    const { child } = this;
    for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) {
      if (hold) handle.ref();
      else handle.unref();
    }
  }
}

function spawnSupervisor(): ChildProcessWithoutNullStreams {
  // Node's own variables are meant for the user's programs. Extra certificates double its start.
  const inherited = Object.entries(process.env).filter(([name]) => !/^NODE_/i.test(name));
  return spawn(process.execPath, [script], {
    // Windows cannot remove a folder that a process stands in.
    cwd: parse(script).root,
    // In the desktop editor, `execPath` is Electron.
    env: { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    windowsHide: true,
  });
}
