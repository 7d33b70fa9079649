// What a first run must not say, since it is untrue.
import assert from 'node:assert/strict';
import { ask, byTurn, say, steerable } from './conversation/support';
import { planOf, task, taskOf } from './support';

describe('a first run', () => {
  it('does not give an answered question as the last word of a task', async () => {
    const sh = byTurn(ask('Left or right?'), `touch 1.txt; ${say({ task_status: 'done' })}`);
    const project = steerable(planOf(task(1)), { sh });
    assert.equal(taskOf(await project.run(), 1).message, 'Left or right?');
    const view = await project.steer({ kind: 'tell', task: '1', text: 'Left' });
    assert.deepEqual([taskOf(view, 1).state, taskOf(view, 1).message], ['merged', null]);
  });
});
