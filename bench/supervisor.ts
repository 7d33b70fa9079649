// What supervision adds before a job starts and after it exits. Needs bash 5, for its clock.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { prestartSupervisor, startJob } from '../src/engine/jobs/launch';
import { watchJob } from '../src/engine/jobs/watch';
import { median } from './figures';

const ROUNDS = 25;
/** Stands for the landing between one job and the next. */
const PAUSE_MS = 50;
const LINE = `exec bash -c 'began=$EPOCHREALTIME; sleep 0.5; echo $began $EPOCHREALTIME > times'`;

const now = () => performance.timeOrigin + performance.now();

async function measure(cwd: string): Promise<void> {
  const work = { kind: 'command-line', line: LINE } as const;
  const ways = Object.entries({
    'A plain child': () => once(spawn('sh', ['-c', LINE], { cwd }), 'close'),
    Supervised: async () => {
      const folder = mkdtempSync(join(cwd, 'job-'));
      const limits = { timeoutMs: 60_000, killGraceMs: 0, capUSD: null };
      await startJob({ folder, cwd, work, env: {}, ...limits });
      await watchJob(folder, () => {});
    },
  }).map(([name, run]) => ({ name, run, toStart: [] as number[], toKnow: [] as number[] }));

  prestartSupervisor();
  // The ways take turns, so that both meet the same load.
  for (let round = 0; round < ROUNDS; round++) {
    for (const { run, toStart, toKnow } of ways) {
      await sleep(PAUSE_MS);
      const launched = now();
      await run();
      const known = now();
      const times = readFileSync(join(cwd, 'times'), 'utf8').replaceAll(',', '.');
      const [began = NaN, ended = NaN] = times.split(' ').map((time) => 1000 * Number(time));
      toStart.push(began - launched);
      toKnow.push(known - ended);
    }
  }
  for (const { name, toStart, toKnow } of ways) {
    const [start, know] = [toStart, toKnow].map((times) => median(times).toFixed(1));
    console.log(`${name}: launch to start ${start} ms, exit to known ${know} ms (medians)`);
  }
}

export async function benchSupervisor(): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'planloom-bench-'));
  await measure(scratch).finally(() => rmSync(scratch, { recursive: true }));
}
