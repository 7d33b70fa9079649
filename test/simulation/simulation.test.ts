import assert from 'node:assert/strict';
import { assertValidEvents, EVENT_NAMES } from '../support/events';
import { FAULTS } from './faults';
import { simulate } from './simulate';

const SEEDS = Number(process.env.PLANLOOM_SEEDS ?? 10_000);
const ONE_SEED = process.env.PLANLOOM_SEED;

describe('simulated runs', function () {
  this.timeout(600_000);

  it(`keep every rule, and end, over ${SEEDS} seeds`, async () => {
    if (ONE_SEED) return void (await simulate(Number(ONE_SEED)));
    for (let seed = 1; seed <= SEEDS; seed++) await simulate(seed);
  });

  it('write valid events, and crash after each kind of them', async () => {
    const crashedAfter = new Set();
    for (let seed = 1; seed <= 1000; seed++) {
      const log = await simulate(seed);
      assertValidEvents(log);
      log.forEach(
        ({ event }, at) => event === 'run.resumed' && crashedAfter.add(log[at - 1].event),
      );
    }
    const taskEvents = EVENT_NAMES.filter((name) => name.startsWith('task.'));
    const kinds = [...taskEvents, 'run.started', 'run.branch_moving', 'run.halting', 'run.resumed'];
    assert.deepEqual(
      kinds.filter((name) => !crashedAfter.has(name)),
      [],
    );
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
