// What a first run must not say, since it is untrue.
import assert from 'node:assert/strict';
import { propose } from '../../../src/engine/run/operations/propose';
import { ask, byTurn, say, steerable } from './conversation/support';
import { engineProject, planOf, task, taskOf } from './support';

describe('a first run', () => {
  it("does not call a new folder unseen when it holds only the run's plan", async () => {
    const project = engineProject(planOf(task(1)));
    const unseen = async () => (await propose(project.path('docs/plans/new.md'))).uncommitted;
    project.write({ 'docs/plans/new.md': planOf(task(1)) });
    assert.deepEqual(await unseen(), []);
    project.write({ 'docs/notes.md': '' });
    assert.deepEqual(await unseen(), ['docs/']);
  });

  it('does not give an answered question as the last word of a task', async () => {
    const sh = byTurn(ask('Left or right?'), `touch 1.txt; ${say({ task_status: 'done' })}`);
    const project = steerable(planOf(task(1)), { sh });
    assert.equal(taskOf(await project.run(), 1).message, 'Left or right?');
    const view = await project.steer({ kind: 'tell', task: '1', text: 'Left' });
    assert.deepEqual([taskOf(view, 1).state, taskOf(view, 1).message], ['merged', null]);
  });
});
