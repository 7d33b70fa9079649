// What supervision adds to a job that does nothing. Run `npm run build` first.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readRecord } from '../src/engine/agents/records';
import { prestartSupervisor, startJob, watchJob } from '../src/engine/agents/supervise';

const ROUNDS = 60;
/** Stands for the landing between one job and the next. */
const PAUSE_MS = 300;

/** Of this process, its ended children, and those of `pids` that still live. Linux only. */
function cpuMs(pids: Iterable<number>): number {
  const ticks = [process.pid, ...pids].flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11, 15);
    } catch {
      return [];
    }
  });
  return 10 * ticks.reduce((sum, count) => sum + Number(count), 0);
}

async function measure(name: string, once: (round: number) => Promise<number | undefined>) {
  const supervisors = new Set<number>();
  const times: number[] = [];
  const before = cpuMs([]);
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(PAUSE_MS);
    const began = performance.now();
    const supervisor = await once(round);
    times.push(performance.now() - began);
    if (supervisor) supervisors.add(supervisor);
  }
  const median = times.sort((a, b) => a - b)[ROUNDS / 2] ?? NaN;
  const cpu = (cpuMs(supervisors) - before) / ROUNDS;
  console.log(`${name}: median ${median.toFixed(1)} ms, CPU ${cpu.toFixed(1)} ms a job`);
}

async function main(cwd: string): Promise<void> {
  await measure('sh alone', async () => void (await once(spawn('sh', ['-c', ':']), 'close')));
  prestartSupervisor();
  await measure('supervised', async (round) => {
    const folder = join(cwd, String(round));
    const work = { kind: 'command-line', line: ':' } as const;
    await startJob({ folder, cwd, work, env: {}, timeoutMs: 60_000, killGraceMs: 0, capUSD: null });
    await watchJob(folder, () => {});
    return readRecord(folder, 'supervisor')?.pid;
  });
}

const scratch = mkdtempSync(join(tmpdir(), 'planloom-bench-'));
void main(scratch).finally(() => rmSync(scratch, { recursive: true }));
