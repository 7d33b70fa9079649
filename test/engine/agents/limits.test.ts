import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startJob } from '../../../src/engine/jobs/launch';
import { writeRecord } from '../../../src/engine/jobs/records';
import { readJob, stopJob } from '../../../src/engine/jobs/watch';
import { identify, isAlive } from '../../../src/engine/platform/process';
import { until, withEnoughTime } from '../../support/until';
import { startEngine } from './engine';
import {
  agentWork,
  ending,
  go,
  jobOf,
  nodeAgent,
  processIn,
  run,
  shell,
  supervisorOf,
  WAIT_FOR_GO,
} from './jobs';
import { bothOf, stubbornAgent } from './stubborn';

/** Leaves an orphan behind, and exits at once. */
const leaving = (options) =>
  nodeAgent(`
    const orphan = child_process.spawn('/bin/sleep', ['600'], ${JSON.stringify(options)});
    fs.writeFileSync('orphan', String(orphan.pid));
    process.exit();`);

describe('the limits of a job', function () {
  before(function () {
    // These agents rely on signals and process groups.
    if (process.platform === 'win32') this.skip();
  });

  let bystander;
  beforeEach(() => void (bystander = spawn('sleep', ['600'])));
  afterEach('no process outside the job was signalled', () => {
    const survived = identify(bystander.pid) !== null;
    bystander.kill('SIGKILL');
    assert.ok(survived);
  });

  it('does not wait out the grace time for an agent that obeys', async () => {
    const { end } = await run(shell('sleep 600'), { timeoutMs: 200, killGraceMs: 600_000 });
    assert.deepEqual(end, { kind: 'timeout', signal: 'SIGTERM' });
  });

  it('lets an agent clean up during the grace time', async () => {
    const job = jobOf(
      shell(`trap 'sleep 0.3; touch cleaned; exit' TERM; echo $$ > agent; sleep 600 & wait`),
      { killGraceMs: 600_000 },
    );
    await startJob(job);
    await processIn(job, 'agent');
    await stopJob(job.folder);
    assert.deepEqual(readJob(job.folder).end, { kind: 'stopped' });
    assert.ok(existsSync(join(job.cwd, 'cleaned')));
  });

  it('stops an agent that passes its cap, and records what it really spent', async () => {
    const script = `echo '{"cost_usd": 0.9}'; echo '{"cost_usd": 1.3}'; sleep 600; touch finished`;
    const { end, costUSD, job } = await run(shell(script), { capUSD: 1 });
    assert.deepEqual([end, costUSD], [{ kind: 'over-cap' }, 1.3]);
    assert.ok(!existsSync(join(job.cwd, 'finished')));
  });

  it("holds an agent to its share of the run's budget only once its engine is gone", async () => {
    const engine = spawn('sleep', ['600']);
    const job = jobOf(
      shell(`${WAIT_FOR_GO}; echo '{"cost_usd": 2}'; sleep 0.6; echo $$ > agent; sleep 600`),
    );
    await startJob(job);
    writeRecord(job.folder, 'share', { usd: 1, engine: identify(engine.pid) });
    go(job);
    await processIn(job, 'agent').finally(() => engine.kill('SIGKILL'));
    assert.deepEqual((await ending(job)).end, { kind: 'over-cap' });
  });

  it('calls an agent over its cap even if it has exited by then', async () => {
    const { end } = await run(shell(`printf '{"cost_usd": 2}'`), { capUSD: 1 });
    assert.deepEqual(end, { kind: 'over-cap' });
  });

  it('never starts a file in the worktree in place of a program', async () => {
    const job = jobOf(agentWork('mine', { settings: { command: ['echo', 'real'] } }), {
      env: { PATH: `.::bin:${process.env.PATH}` },
    });
    writeFileSync(join(job.cwd, 'echo'), '#!/bin/sh\necho impostor\n', { mode: 0o755 });
    await startJob(job);
    assert.equal((await ending(job)).answer, 'real');
  });

  const orphans = {
    'holds its output open': { stdio: 'inherit' },
    'is in a session of its own': { detached: true, stdio: 'ignore' },
    'has dropped its environment': { env: {}, stdio: 'ignore' },
  };
  for (const [what, options] of Object.entries(orphans)) {
    it(`ends an orphan that ${what} when the agent succeeds`, async () => {
      const { end, job } = await run(leaving(options));
      assert.equal(end.kind, 'succeeded');
      assert.equal(isAlive(await processIn(job, 'orphan')), false);
    });
  }

  it('ends an orphan of an earlier code block', async () => {
    const { job } = await run(shell('env -i /bin/sleep 600 & echo $! > orphan', 'true'));
    assert.equal(isAlive(await processIn(job, 'orphan')), false);
  });

  it("leaves another job's processes alone", async () => {
    const jobs = [jobOf(stubbornAgent()), jobOf(stubbornAgent())];
    await Promise.all(jobs.map(startJob));
    const processes = [...(await bothOf(jobs[0])), ...(await bothOf(jobs[1]))];
    await stopJob(jobs[0].folder);
    const alive = processes.map(isAlive);
    await stopJob(jobs[1].folder);
    assert.deepEqual(alive, [false, false, true, true]);
  });

  for (const [how, end] of Object.entries({
    stopping: (job) => stopJob(job.folder),
    watching: ending,
  })) {
    it(`ends the processes of a dead supervisor on ${how} the job`, async () => {
      const job = jobOf(stubbornAgent());
      await startJob(job);
      const processes = await bothOf(job);
      process.kill(supervisorOf(job).pid, 'SIGKILL');
      await end(job);
      assert.equal(readJob(job.folder).state, 'lost');
      assert.deepEqual(processes.map(isAlive), [false, false]);
    });
  }

  it('holds to the timeout when its folder is removed', async () => {
    const processes = await withEnoughTime(2000, async (timeoutMs) => {
      const script = 'echo $$ > agent; while :; do echo on; sleep 0.05; done';
      const job = jobOf(shell(script), { timeoutMs });
      await startJob(job);
      const hasEnded = () => readJob(job.folder).state === 'ended';
      await until('the agent', () => existsSync(join(job.cwd, 'agent')) || hasEnded());
      if (hasEnded()) return false;
      const both = [await processIn(job, 'agent'), supervisorOf(job)];
      rmSync(job.folder, { recursive: true, maxRetries: 9 });
      return both;
    });
    await until('both to end', () => !processes.some(isAlive));
  });

  it('never starts an agent after calling its job lost, whenever the engine is killed', async () => {
    const states = new Set();
    for (const moment of ['before-record', 'after-record', 'mid-order', 'after-order', 'started']) {
      const job = jobOf(shell('touch ran'));
      const engine = startEngine(job, moment);
      const [[pid], [, signal]] = await Promise.all([
        once(engine.stdout, 'data'),
        once(engine, 'exit'),
      ]);
      assert.equal(signal, 'SIGKILL');
      const { state } = await ending(job);
      await until('the supervisor to leave', () => !identify(Number(pid)));
      assert.equal(existsSync(join(job.cwd, 'ran')), state === 'ended', moment);
      states.add(state);
    }
    assert.deepEqual([...states], ['lost', 'ended']);
  });

  it('lets an engine exit with a supervisor kept warm, which then leaves too', async () => {
    const engine = startEngine(null);
    const [[pid], [code]] = await Promise.all([once(engine.stdout, 'data'), once(engine, 'exit')]);
    assert.equal(code, 0);
    await until('the supervisor to leave', () => !identify(Number(pid)));
  });
});
