import assert from 'node:assert/strict';
import { setImmediate as turn } from 'node:timers/promises';
import { Sightings } from '../../../src/engine/platform/process';

const MINUTE = 60_000;

/** A simulated Windows: a clock, the birth of each pid's holder, and a count of the looks. */
function machine() {
  const world = { now: Date.UTC(2026, 0, 1), blocking: 0, background: 0 };
  const births = new Map();
  const rows = () => [...births].map(([pid, born]) => ({ pid, born }));
  const table = {
    list: () => (world.blocking++, rows()),
    listInBackground: async () => (world.background++, rows()),
  };
  const observer = () => new Sightings(table, () => world.now);
  const spawn = (pid) => births.set(pid, (world.now + 11_644_473_600_000) * 10_000);
  return Object.assign(world, { observer, spawn, births });
}

describe('following processes where each look starts PowerShell', () => {
  it('never blocks an engine, or a window that watches it, over an hour of jobs', async () => {
    const world = machine();
    const [engine, window] = [world.observer(), world.observer()];
    for (let job = 1; job <= 12; job++) {
      world.spawn(job);
      const { pid, start } = engine.sight(job);
      for (let poll = 0; poll < 150; poll++) {
        world.now += 2000;
        assert.deepEqual([engine.isSame(pid, start), window.isSame(pid, start)], [true, true]);
        await turn();
      }
    }
    assert.equal(world.blocking, 0);
    assert.ok(world.background <= 2 * 360, `${world.background} looks`);
  });

  it('looks once for all the old processes, and tells a reused pid at first sight', () => {
    const world = machine();
    const engine = world.observer();
    const ids = [1, 2, 3].map((pid) => (world.spawn(pid), engine.sight(pid)));
    // Earlier releases stored the very time of birth.
    ids[0].start = String(world.births.get(1));
    world.now += MINUTE;
    world.spawn(3);
    const later = world.observer();
    const answers = [...ids, ...ids].map(({ pid, start }) => later.isSame(pid, start));
    assert.deepEqual(answers, [true, true, false, true, true, false]);
    assert.equal(world.blocking, 1);
  });

  it('finds out in the background that a pid has been reused', async () => {
    const world = machine();
    const engine = world.observer();
    world.spawn(1);
    const { pid, start } = engine.sight(1);
    world.now += MINUTE;
    world.spawn(1);
    engine.isSame(pid, start);
    await turn();
    assert.deepEqual([engine.isSame(pid, start), world.blocking], [false, 0]);
  });
});
