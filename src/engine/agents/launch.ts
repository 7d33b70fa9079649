import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join, parse, resolve } from 'node:path';
import { inheritedEnvironment } from '../platform/environment';
import { identify, isAlive, type ProcessId } from '../platform/process';
import type { Job } from './job';
import { readRecord, writeRecord } from './records';

/** Goes to the supervisor through a pipe, so the environment never touches the disk. */
export interface Order {
  job: Job;
  engineEnv: NodeJS.ProcessEnv;
}

interface Supervisor {
  child: ChildProcessWithoutNullStreams;
  id: ProcessId | null;
  /** Null once it has taken the job; otherwise why it did not. */
  refusal: Promise<string | null>;
}

const bundles = __filename.endsWith('.ts') ? resolve(__dirname, '../../../dist') : __dirname;
const script = join(bundles, 'supervisor.js');

/** Each leaves when its stdin closes without an order, which is when this process ends. */
const idle: Supervisor[] = [];
let keptWarm = 0;

/** From now on, keeps `count` idle supervisors ready, so that a job need not wait for Node to start. */
export function prestartSupervisor(count = 1): void {
  keptWarm = count;
  while (idle.length < keptWarm && existsSync(script)) idle.push(spawnSupervisor());
}

/** Resolves once a supervisor has taken the job. */
export async function handOver(job: Job): Promise<void> {
  if (!existsSync(script)) throw new Error(`${script} is missing. Build or reinstall Planloom.`);
  mkdirSync(job.folder, { recursive: true });
  if (readRecord(job.folder, 'supervisor')) throw new Error(`${job.folder} already holds a job.`);

  const { child, id, refusal } = takeSupervisor();
  const order: Order = {
    job: { ...job, folder: resolve(job.folder), cwd: resolve(job.cwd) },
    engineEnv: inheritedEnvironment(),
  };
  try {
    holdOpen(child, true);
    // The record comes first: whenever this process dies, no job can start that has none.
    if (id) writeRecord(job.folder, 'supervisor', id);
    child.stdin.end(id ? JSON.stringify(order) : '');
    const reason = await refusal;
    if (reason !== null) throw new Error(`The supervisor did not start: ${reason}`);
  } finally {
    holdOpen(child, false);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    // Later, so that it does not compete with the start of this job and its siblings.
    setTimeout(() => prestartSupervisor(keptWarm), 100).unref();
  }
}

function takeSupervisor(): Supervisor {
  for (let ready; (ready = idle.shift());) if (ready.id && isAlive(ready.id)) return ready;
  return spawnSupervisor();
}

function spawnSupervisor(): Supervisor {
  const child = spawn(process.execPath, [script], {
    // Windows cannot remove a folder that a process stands in.
    cwd: parse(script).root,
    // In the desktop editor, `execPath` is Electron.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined },
    detached: true,
    windowsHide: true,
  });
  const refusal = new Promise<string | null>((settle) => {
    let said = '';
    child.on('error', (error) => settle(error.message));
    child.on('close', (code, signal) => settle(said.trim() || `it ended with ${signal ?? code}`));
    child.stdin.on('error', () => child.stdin.destroy());
    child.stdout.once('data', () => settle(null));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (said += text));
  });
  holdOpen(child, false);
  return { child, id: child.pid ? identify(child.pid) : null, refusal };
}

/** Whether the supervisor keeps this process from exiting. */
function holdOpen(child: ChildProcessWithoutNullStreams, hold: boolean): void {
  for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) {
    if (hold) handle.ref();
    else handle.unref();
  }
}
