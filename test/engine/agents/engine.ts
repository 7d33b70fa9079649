// An engine in a process of its own. It prints its supervisor's pid, and can die at a chosen moment.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { prestartSupervisor, startJob } from '../../../src/engine/jobs/launch';
import { watchJob } from '../../../src/engine/jobs/watch';

const { spawn } = childProcess;

export const startEngine = (job, moment = '') =>
  spawn(process.execPath, ['--import', 'tsx', __filename, JSON.stringify(job), moment], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });

async function main(job, moment) {
  const reach = (point) => point === moment && process.kill(process.pid, 'SIGKILL');
  const { renameSync } = fs;
  fs.renameSync = (from, to) => {
    reach('before-record');
    renameSync(from, to);
    reach('after-record');
  };
  childProcess.spawn = (...args) => {
    const child = spawn(...args);
    fs.writeSync(1, String(child.pid));
    const write = child.stdin.write.bind(child.stdin);
    child.stdin.write = (order) => {
      write(order.slice(0, 100));
      reach('mid-order');
      write(order.slice(100));
      reach('after-order');
    };
    return child;
  };
  if (!job) return prestartSupervisor();
  await startJob(job);
  reach('started');
  await watchJob(job.folder, () => {});
}

if (require.main === module) void main(JSON.parse(process.argv[2]), process.argv[3]);
