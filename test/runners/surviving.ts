// What becomes of a job in a container when the engine, the connection or the container goes.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { assertExit, planOf, statesOf, task } from '../cli/support';
import { until, withEnoughTime } from '../support/until';
import { HOLD, RUN, startProxy } from './support';

const RESUME = ['run', 'resume', '--json'];
const alone = (id, sh) => task(id, { needs: 'none', sh });
const MANUAL =
  '### Task 3: Sign it off\n\n**depends_on:** none\n\n**agent:** human\n\n- [ ] Sign\n';

/** Waits until the container's own supervisor has ended its job, and gives how. */
const endInside = (repo, id) =>
  until(`task ${id} to end in its container`, async () => {
    const text = await repo.inside(id, 'cat /tmp/planloom/jobs/*/outcome.json || true');
    return text && JSON.parse(text).end.kind;
  });

const isSleeping = async (repo, id) =>
  /sleep.777/.test(await repo.inside(id, 'cat /proc/[0-9]*/cmdline || true'));

export function survivingTests({ host, project }) {
  it('stops an agent at its timeout with the engine killed', () =>
    withEnoughTime(4000, async (perSubagentTimeoutMs) => {
      const plan = planOf(task(1, { sh: 'echo holding; sleep 777' }));
      const repo = project(plan, { concurrency: { perSubagentTimeoutMs } });
      const { child } = repo.start(...RUN);
      await until('the task', () => repo.logOf(1).includes('holding') || child.exitCode !== null);
      await repo.kill();
      const isOver = repo.jobsOf(1).some((job) => existsSync(join(job, 'outcome.json')));
      if (isOver) return false;
      assert.equal(await endInside(repo, 1), 'timeout');
      assert.ok(!(await isSleeping(repo, 1)));
      const { json } = await repo.cli(...RESUME);
      assert.equal(json.tasks[0].errorType, 'timeout');
      return true;
    }));

  it('holds a cap with the engine killed. A resume adopts a live agent and repeats no turn', async () => {
    const plan = planOf(
      alone(1, `${HOLD}\necho '{"cost_usd": 5}'; sleep 777`),
      alone(2, `echo once >> 2.txt; ${HOLD}`),
      alone(3, `echo once >> 3.txt; ${HOLD}`),
    );
    const repo = project(plan, { budgets: { perSubagentUSD: 1 }, planloom: { keepGoing: true } });
    repo.start(...RUN);
    for (const id of [1, 2, 3]) await repo.logs(id, 'holding');
    await repo.kill();
    await Promise.all([repo.release(1), repo.release(2)]);
    assert.equal(await endInside(repo, 1), 'over-cap');
    assert.ok(!(await isSleeping(repo, 1)));
    assert.equal(await endInside(repo, 2), 'succeeded');

    const resumed = repo.start(...RESUME);
    await repo.during('its work was fetched', () => repo.inWorktree(3, '3.txt'));
    await repo.release(3);
    const { json } = await resumed.finished;
    assert.deepEqual(statesOf(json), { 1: 'failed', 2: 'merged', 3: 'merged' });
    assert.deepEqual([json.tasks[0].errorType, json.tasks[0].costUSD], ['budget_exceeded', 5]);
    for (const id of [2, 3]) {
      assert.equal(repo.git('show', `${json.branch}:${id}.txt`), 'once');
      assert.equal(repo.logOf(id), 'holding\n');
    }

    // The failed task's container waits for a further turn. What is done in it is fetched before it goes.
    await repo.inside(1, 'echo by hand > /tmp/planloom/work/late.txt');
    assertExit(await repo.cli('runs', 'gc', json.run), 0);
    assert.deepEqual(await host().leftOf(json.run), []);
    const saved = repo
      .git('for-each-ref', '--format=%(refname)', 'refs/planloom/saved')
      .split('\n');
    assert.ok(saved.some((ref) => repo.git('ls-tree', ref).includes('late.txt')));
  });

  it('heals a cut connection, at work and at a start, with each line of the log once', async () => {
    const proxy = await startProxy(host());
    const sh = `${HOLD}\necho meanwhile; echo done > 1.txt`;
    const plan = planOf(alone(1, sh), task(2, { needs: 3 }), MANUAL);
    const repo = project(plan, { env: proxy.env });
    const engine = repo.start(...RUN);
    await repo.logs(1, 'holding');
    proxy.cut();
    await repo.during('the cut was shown', async () => {
      const { json } = await repo.cli('runs', 'show', '--json');
      return json.tasks[0].activity?.startsWith('Reconnecting');
    });
    // Task 2 now needs a container, which cannot be made yet.
    assertExit(await repo.cli('task', 'accept', '3'), 0);
    await repo.during('a second container was asked for', () => repo.containersAskedFor() > 1);
    await repo.release(1);
    await endInside(repo, 1);
    proxy.mend();
    const result = await engine.finished;
    assertExit(result, 0);
    assert.equal(repo.git('show', `${result.json.branch}:1.txt`), 'done');
    assert.equal(repo.logOf(1), 'holding\nmeanwhile\n');
  });

  it('halts with the cause when the host stays out of reach, and adopts the agent later', async () => {
    const proxy = await startProxy(host());
    const plan = planOf(task(1, { sh: `echo once >> 1.txt; ${HOLD}` }));
    const repo = project(plan, { env: proxy.env, settings: { reconnectMs: 1000 } });
    const engine = repo.start(...RUN);
    await repo.logs(1, 'holding');
    proxy.cut();
    const { json } = await engine.finished;
    assert.equal(json.halt.reason, 'error');
    assert.match(json.halt.message, /cannot be reached/);
    assert.equal(json.tasks[0].errorType, null);
    const doctor = await repo.cli('doctor');
    assertExit(doctor, 1);
    assert.match(doctor.stdout, /engine cannot be reached|cluster of context tests cannot be used/);
    const second = await repo.cli('run', 'plan.md', '--yes');
    assertExit(second, 2);
    assert.match(second.stderr, /engine cannot be reached|cluster of context tests cannot be used/);

    proxy.mend();
    await repo.release(1);
    const result = await repo.cli(...RESUME);
    assertExit(result, 0);
    assert.equal(repo.git('show', `${json.branch}:1.txt`), 'once');
    assert.deepEqual(await host().leftOf(json.run), []);
  });

  it('interrupts a task whose container is deleted, and goes on from its last fetched work', async () => {
    const agent = [
      'set -e; cat > /dev/null; test -e deps/installed',
      `if [ ! -e 1.txt ]; then echo half > 1.txt; echo '{"cost_usd": 0.5}'; sleep 777; fi`,
      'echo whole >> 1.txt',
    ].join('\n');
    const repo = project(planOf(task(1)), {
      files: { '.gitignore': 'deps\n' },
      planloom: {
        agent: 'mine',
        agents: { mine: { command: ['sh', '-c', agent] } },
        setup: 'mkdir -p deps && touch deps/installed',
      },
    });
    const engine = repo.start(...RUN);
    await repo.during('its work was fetched', () => repo.run() && repo.inWorktree(1, '1.txt'));
    await repo.logs(1, 'cost_usd');
    await host().remove(await repo.containerOf(1));
    const { json } = await engine.finished;
    assert.deepEqual([json.tasks[0].state, json.tasks[0].costUSD], ['interrupted', 0.5]);
    assert.match(json.notes.join(), /Task 1 was interrupted.* was (removed|deleted)/);

    const result = await repo.cli('task', 'tell', '1', 'Go on.', '--json');
    assertExit(result, 0);
    assert.equal(repo.git('show', `${json.branch}:1.txt`), 'half\nwhole');
    assert.deepEqual(await host().leftOf(json.run), []);
  });

  for (const engine of ['live', 'dead']) {
    it(`fetches the last of the work on a cancel with a ${engine} engine, and leaves nothing`, async () => {
      const sh = `trap 'echo last words > 1.txt; exit' TERM\necho holding; sleep 777 & wait`;
      const repo = project(planOf(task(1, { sh })), { planloom: { killGraceMs: 30_000 } });
      repo.start(...RUN);
      await repo.logs(1, 'holding');
      if (engine === 'dead') await repo.kill();
      const { json } = await repo.cli('runs', 'cancel', '--json');
      assert.deepEqual([json.halt.reason, json.tasks[0].state], ['cancelled', 'interrupted']);
      assert.equal(repo.inWorktree(1, '1.txt'), 'last words\n');
      assert.deepEqual(await host().leftOf(json.run), []);
    });
  }
}
