import assert from 'node:assert/strict';
import { startJob } from '../../../src/engine/jobs/launch';
import { isAlive, signalProcess } from '../../../src/engine/platform/process';
import { until } from '../../support/until';
import { ending, go, jobOf, nodeAgent, run, shell, supervisorOf, WAIT_FOR_GO } from './jobs';

/** Runs jobs until one goes to the supervisor that `earlier` had. */
const afterwards = (earlier, work) =>
  until('its supervisor to take another job', async () => {
    const next = await run(work);
    return supervisorOf(next.job).pid === supervisorOf(earlier.job).pid && next;
  });

describe('a supervisor that takes job after job', () => {
  it('carries no variable, cost, cap or output from one to the next', async () => {
    const first = await run(shell(`echo '{"cost_usd": 2}'; printf unfinished; sleep 600`), {
      env: { OF_THE_FIRST: 'yes' },
      capUSD: 1,
    });
    assert.equal(first.end.kind, 'over-cap');
    const next = await afterwards(first, shell('echo "${OF_THE_FIRST:-no}" > /dev/stderr'));
    assert.deepEqual([next.end.kind, next.costUSD, next.log], ['succeeded', 0, 'no\n']);
  });

  it('keeps no file open', async function () {
    if (process.platform !== 'linux') this.skip();
    const work = nodeAgent(`console.log(fs.readdirSync('/proc/' + process.ppid + '/fd').length)`);
    const first = await run(work);
    const counts = [];
    while (counts.length < 5) counts.push(Number((await afterwards(first, work)).log));
    assert.ok(counts.at(-1) < counts[0] + 4, counts.join());
  });

  it('has one job at a time, so that its death loses no other', async () => {
    const jobs = [jobOf(shell(WAIT_FOR_GO)), jobOf(shell(WAIT_FOR_GO))];
    await Promise.all(jobs.map(startJob));
    signalProcess(supervisorOf(jobs[0]), 'SIGKILL');
    assert.equal((await ending(jobs[0])).state, 'lost');
    go(jobs[1]);
    assert.deepEqual((await ending(jobs[1])).end, { kind: 'succeeded' });
  });

  it('is passed over if it died while idle', async () => {
    const dead = supervisorOf((await run(shell('true'))).job);
    signalProcess(dead, 'SIGKILL');
    await until('its end', () => !isAlive(dead));
    assert.equal((await run(shell('true'))).end.kind, 'succeeded');
  });

  it('stops its job and leaves when it is told to end', async function () {
    if (process.platform === 'win32') this.skip();
    const job = jobOf(shell(WAIT_FOR_GO));
    await startJob(job);
    signalProcess(supervisorOf(job), 'SIGTERM');
    assert.deepEqual((await ending(job)).end, { kind: 'stopped' });
    await until('it to leave', () => !isAlive(supervisorOf(job)));
  });
});
