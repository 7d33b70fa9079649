import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startJob } from '../../../src/engine/jobs/launch';
import { writeRecord } from '../../../src/engine/jobs/records';
import { readJob, stopJob } from '../../../src/engine/jobs/watch';
import { identify, isAlive, signalProcess } from '../../../src/engine/platform/process';
import { orphan } from '../platform/orphan';
import { jobOf, processIn, shell, supervisorOf } from './jobs';

describe('ending a job spares', function () {
  before(function () {
    // Windows has no sessions, and shows no process's environment.
    if (process.platform === 'win32') this.skip();
  });

  const outsiders = [];
  afterEach(() => outsiders.splice(0).forEach((id) => signalProcess(id, 'SIGKILL')));
  const startOutsider = (options, args = []) =>
    outsiders.push(
      identify(spawn(process.execPath, ['-e', 'setInterval(() => {}, 1e3)', ...args], options).pid),
    );
  const assertSpared = () => assert.ok(outsiders.length > 0 && outsiders.every(isAlive));

  /** Each starts an outsider that has something of the job's. */
  const cases = {
    'a process that an outsider started with a copy of its environment': ({ env }) =>
      startOutsider({ env, stdio: 'ignore', detached: true }),
    'a process that names its marker in an argument': ({ env }) =>
      startOutsider({ stdio: 'ignore' }, [`${Object.keys(env)[0]}=1`]),
    "an orphan of another job's": ({ env }) =>
      outsiders.push(orphan({ [`${Object.keys(env)[0]}0`]: '1' })),
    'a process that stands in its folder': ({ job }) =>
      startOutsider({ cwd: job.cwd, stdio: 'ignore' }),
    ...(process.platform === 'linux' && {
      'a process that was handed its output': ({ agent }) => {
        const output = openSync(`/proc/${agent.pid}/fd/1`, 'w');
        startOutsider({ stdio: ['ignore', output, output], detached: true });
        closeSync(output);
      },
    }),
  };

  for (const [what, start] of Object.entries(cases)) {
    for (const supervised of [true, false]) {
      it(`${what}${supervised ? '' : ', when its supervisor is dead'}`, async () => {
        const job = jobOf(shell('env > env; echo $$ > agent; exec sleep 600'));
        await startJob(job);
        const agent = await processIn(job, 'agent');
        const markers = readFileSync(join(job.cwd, 'env'), 'utf8').match(/^PLANLOOM_JOB_\w+/gm);
        const marker = markers.find((name) => !(name in process.env));
        start({ job, agent, env: { [marker]: '1' } });
        if (!supervised) signalProcess(supervisorOf(job), 'SIGKILL');
        await stopJob(job.folder);
        assert.equal(isAlive(agent), false);
        assertSpared();
      });
    }
  }

  async function stopLostJob(supervisor, traits) {
    const { folder } = jobOf(shell());
    mkdirSync(folder);
    writeRecord(folder, 'supervisor', supervisor);
    writeRecord(folder, 'processes', { notBefore: 0, killGraceMs: 0, ...traits });
    await stopJob(folder);
    assert.equal(readJob(folder).state, 'lost');
  }

  it('a process that has been given one of its pids, and its session', async () => {
    startOutsider({ stdio: 'ignore', detached: true });
    const reused = { pid: outsiders[0].pid, start: 'earlier' };
    await stopLostJob(reused, { id: 'gone', known: [reused] });
    assertSpared();
  });

  it('a process with a variable that a damaged record names', async () => {
    outsiders.push(orphan({ TEST_ORDINARY_VARIABLE: '1' }));
    await stopLostJob({ pid: 0, start: '' }, { id: 'TEST_ORDINARY_VARIABLE', known: [] });
    assertSpared();
  });
});
