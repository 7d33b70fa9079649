import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  endMarked,
  endProcesses,
  identify,
  isAlive,
  killGroup,
  runsUnder,
  signalProcess,
} from '../../../src/engine/platform/process';
import { processTable } from '../../../src/engine/platform/process-table';
import { orphan } from './orphan';

describe('processes', () => {
  const started = [];
  afterEach(() => started.splice(0).forEach((child) => child.kill('SIGKILL')));

  async function idler(env = {}) {
    const child = spawn(process.execPath, ['-e', 'console.log(1); setInterval(() => {}, 1000)'], {
      detached: true,
      env: { ...process.env, ...env },
    });
    started.push(child);
    await once(child.stdout, 'data');
    return child;
  }

  it('knows a process until it ends', async () => {
    const child = await idler();
    const id = identify(child.pid);
    assert.equal(isAlive(id), true);
    killGroup(child.pid, 'SIGKILL');
    await once(child, 'exit');
    assert.equal(isAlive(id), false);
    assert.equal(identify(child.pid), null);
  });

  it('does not take a process for an earlier one with its pid', async () => {
    const { start } = identify(process.pid);
    assert.equal(isAlive({ pid: process.pid, start: `${start}0` }), false);
  });

  it('does not say that a process has ended while it is still listed', async () => {
    const { kill } = process;
    const { pid } = await idler();
    // This is how the system answers for another user's process.
    process.kill = () => {
      throw Object.assign(new Error('kill EPERM'), { code: 'EPERM' });
    };
    const ending = endProcesses(() => processTable.list(pid), 0);
    const { problem } = await ending.finally(() => (process.kill = kill));
    assert.match(problem, new RegExp(`could not stop process ${pid}`));
    assert.equal((await endProcesses(() => processTable.list(pid), 0)).problem, undefined);
  });

  it('knows whether it runs under a process', async function () {
    // On Windows only a supervisor's descendants are known, which test/platforms/ covers.
    if (process.platform === 'win32') this.skip();
    const ids = [process.ppid, (await idler()).pid].map(identify);
    assert.deepEqual(
      ids.map((id) => runsUnder([id])),
      [true, false],
    );
  });

  it('finds no process for a number that is no pid', () => {
    for (const pid of [0, -1, 1.5, NaN]) assert.equal(identify(pid), null);
  });

  it('ends the orphans that hold a marker, and no others', async function () {
    if (process.platform === 'win32') this.skip();
    const value = randomUUID();
    const orphans = [orphan({ TEST_MARKER: value }), orphan({ TEST_MARKER: `${value}-2` })];
    const withParent = identify((await idler({ TEST_MARKER: value })).pid);
    await endMarked('TEST_MARKER', value);
    const alive = [...orphans, withParent].map(isAlive);
    for (const id of orphans) signalProcess(id, 'SIGKILL');
    assert.deepEqual(alive, [false, true, true]);
  });
});
