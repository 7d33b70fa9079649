import assert from 'node:assert/strict';
import { assertValidEvents, EVENT_NAMES } from '../support/events';
import { simulate } from './simulate';
import { specOf, taskOf as specTask } from './specs';

describe('simulated runs, at length', function () {
  this.timeout(600_000);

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

  it('take 1,000 tasks through 64 slots', async () => {
    const tasks = Array.from({ length: 1000 }, (_, at) =>
      specTask(String(at), at < 100 ? [] : [String(at - 100)]),
    );
    const planloom = {
      verify: 'verify',
      verifySlots: 8,
      startEarly: true,
      keepGoing: true,
      retries: 2,
    };
    const log = await simulate(1, {}, () => specOf(tasks, 64, { planloom }), 0.01);
    const slots = log.flatMap((event) => (event.event === 'task.started' ? event.slot : []));
    assert.deepEqual([log.at(-1).event, Math.max(...slots)], ['run.succeeded', 63]);
  });
});
