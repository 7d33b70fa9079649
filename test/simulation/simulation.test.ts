import assert from 'node:assert/strict';
import { FAULTS } from './faults';
import { simulate } from './simulate';
import { specOf, taskOf as specTask } from './specs';

const SEEDS = Number(process.env.PLANLOOM_SEEDS ?? 10_000);
const ONE_SEED = process.env.PLANLOOM_SEED;

describe('simulated runs', function () {
  this.timeout(600_000);

  it(`keep every rule, and end, over ${SEEDS} seeds`, async () => {
    if (ONE_SEED) return void (await simulate(Number(ONE_SEED)));
    for (let seed = 1; seed <= SEEDS; seed++) await simulate(seed);
  });

  it('start first the task with the most expected time behind it', async () => {
    const timed = (id, needs, estimateMs) => specTask(id, needs, { estimateMs });
    const tasks = [timed('a', [], 1), timed('b', ['a'], 1), timed('long', [], 5)];
    const log = await simulate(1, {}, () => specOf(tasks, 1), 0);
    assert.equal(log.find(({ event }) => event === 'task.started').task_id, 'long');
  });

  it('carry one session through a chain of short tasks, and start afresh in time', async () => {
    const chain = Array.from({ length: 14 }, (_, at) =>
      specTask(String(at), at ? [String(at - 1)] : []),
    );
    const log = await simulate(
      1,
      {},
      () => specOf(chain, 1, { planloom: { continueSessions: true } }),
      0,
    );
    const cold = log.filter((event) => event.event === 'task.started' && !event.session_from);
    assert.deepEqual(
      cold.map(({ task_id }) => task_id),
      ['0', '12'],
    );
  });

  it("wait for the final reviewer's usage limit to reset, and then review", async () => {
    const planloom = { review: { agent: 'judge', rounds: 0, final: true, tasks: false } };
    const spec = () => specOf([specTask('1', [])], 1, { planloom });
    let limits = 0;
    for (let seed = 1; limits < 3 && seed <= 2000; seed++) {
      const log = await simulate(seed, {}, spec, 3);
      for (const { event, until, seq } of log) {
        if (event !== 'run.reviewed' || !until) continue;
        const later = log.slice(seq);
        const next = later.find((each) => each.event === 'run.review_started');
        assert.ok(next && next.ts >= until, `seed ${seed}`);
        limits++;
      }
    }
    assert.ok(limits >= 3);
  });

  for (const [flaw, fault, rule] of FAULTS) {
    it(`catch an engine that ${flaw}, and name the seed`, async () => {
      const all = async () => {
        for (let seed = 1; seed <= 10_000; seed++) await simulate(seed, fault);
      };
      await assert.rejects(all, ({ message }) => {
        assert.match(message, /^Seed \d+: /);
        assert.match(message.split('\n')[0], rule);
        return true;
      });
    });
  }
});
