import assert from 'node:assert/strict';
import { defaultConfig } from '../../../src/engine/plan/config/parse-config';
import { SCHEMA_VERSION } from '../../../src/engine/run/core/events';
import { STEPS, upgrade } from '../../../src/engine/run/storage/upgrade';

const stored = (event, fields = {}) => ({ schema_version: 1, seq: 7, event, ...fields });

describe('upgrading a logged event', () => {
  it('has a step from each earlier version', () => {
    const earlier = Array.from({ length: SCHEMA_VERSION - 1 }, (_, at) => String(at + 1));
    assert.deepEqual(Object.keys(STEPS), earlier);
  });

  it('takes the steps from its own version on, for the event inside it too', () => {
    const mark = (letter) => (event) => ({ ...event, marks: (event.marks ?? '') + letter });
    const steps = { 1: mark('a'), 2: mark('b') };
    const moving = stored('run.branch_moving', { then: { event: 'run.plan_ticked' } });
    const upgraded = [1, 2, 3].map((schema_version) => {
      const event = upgrade({ ...moving, schema_version }, steps, 3);
      return [event.schema_version, event.marks, event.then.marks];
    });
    assert.deepEqual(upgraded, [
      [3, 'ab', 'ab'],
      [3, 'b', 'b'],
      [3, undefined, undefined],
    ]);
  });

  for (const name of ['run.started', 'run.reapproved']) {
    it(`fills in the config keys that ${name} lacks, and keeps its own`, () => {
      const config = {
        budgets: { perSubagentUSD: null },
        planloom: { retries: 2, verify: 'make' },
      };
      const expected = defaultConfig();
      Object.assign(expected.budgets, config.budgets);
      Object.assign(expected.planloom, config.planloom);
      assert.deepEqual(upgrade(stored(name, { spec: { config } })).spec.config, expected);
    });
  }

  it('refuses an unknown event by its name, and a version that is none', () => {
    assert.throws(() => upgrade(stored('task.teleported')), /Event 7 is "task.teleported"/);
    for (const schema_version of [undefined, '1', 0, 0.5]) {
      const event = stored('run.halted', { schema_version });
      assert.throws(() => upgrade(event), /event 7 has no valid schema_version/);
    }
  });
});
