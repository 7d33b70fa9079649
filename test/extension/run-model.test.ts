import assert from 'node:assert/strict';
import { hasCard, TASK_ABILITIES, tasksForUser } from '../../src/extension/run-model/abilities';

describe('a task in the editor', () => {
  const limit = (until) => ({ state: 'waiting', waiting: { reason: 'limit', until } });
  const question = { state: 'waiting', waiting: { reason: 'question', until: null } };

  for (const [what, fields, expected] of [
    ['has a question', question, { card: true, counted: true, goOn: false }],
    ['is at a limit with no reset time', limit(null), { card: true, counted: true, goOn: true }],
    [
      'is at a limit that resets',
      limit('2030-01-01'),
      { card: false, counted: false, goOn: false },
    ],
    ['has failed', { state: 'failed' }, { card: false, counted: true, goOn: true }],
    [
      'awaits a repair',
      { state: 'conflict', repairing: 'A conflict' },
      { card: false, counted: false, goOn: false },
    ],
  ]) {
    it(`${expected.counted ? 'needs' : 'does not need'} the user when it ${what}`, () => {
      const task = { commands: ['tell'], ...fields };
      const view = { halt: null, tasks: [task] };
      const counted = tasksForUser(view).includes(task);
      const goOn = TASK_ABILITIES.goOn(task, view);
      assert.deepEqual({ card: hasCard(task, view), counted, goOn }, expected);
    });
  }
});
