import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startJob } from '../../../src/engine/jobs/launch';
import { jobLog } from '../../../src/engine/jobs/records';
import { watchJob } from '../../../src/engine/jobs/watch';
import { identify } from '../../../src/engine/platform/process';
import { scratchFolder } from '../../support/repo';
import { until } from '../../support/until';

export const agentWork = (agent, more = {}) => ({
  kind: 'agent',
  agent,
  settings: {},
  prompt: 'Do the task.',
  role: null,
  scripts: [],
  writes: [],
  access: 'edit',
  ...more,
});

export const shell = (...blocks) =>
  agentWork('shell', { scripts: blocks.map((code) => ({ language: 'sh', code })) });

export const nodeAgent = (code, more = {}) =>
  agentWork('mine', { settings: { command: [process.execPath, '-e', code] }, ...more });

export const jobOf = (work, more = {}) => ({
  folder: join(scratchFolder('job'), 'attempt'),
  cwd: scratchFolder('work'),
  work,
  env: {},
  timeoutMs: 100_000,
  killGraceMs: 300,
  capUSD: null,
  ...more,
});

const logOf = (job) => readFileSync(jobLog(job.folder), 'utf8');

export const ending = (job) => watchJob(job.folder, () => {});

export async function run(work, more = {}) {
  const job = jobOf(work, more);
  await startJob(job);
  return { ...(await ending(job)), job, log: logOf(job) };
}

/** The process whose pid the job writes to the file `name`, once it has. */
export async function processIn(job, name) {
  const file = join(job.cwd, name);
  const pid = await until(name, () => existsSync(file) && Number(readFileSync(file, 'utf8')));
  return identify(pid) ?? { pid, start: 'already gone' };
}

export const WAIT_FOR_GO = 'until [ -e go ]; do sleep 0.05; done';
export const go = (job) => writeFileSync(join(job.cwd, 'go'), '');

export const supervisorOf = (job) =>
  JSON.parse(readFileSync(join(job.folder, 'supervisor.json'), 'utf8'));
