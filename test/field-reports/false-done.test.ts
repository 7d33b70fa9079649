import assert from 'node:assert/strict';
import { conflicting, linesIn } from '../engine/run/repositories/support';
import { assertSucceeded, engineProject, planOf, statesOf, task } from '../engine/run/support';

describe('field reports of a false "done":', () => {
  it('a resume does not pass over a landing that failed', async () => {
    const project = conflicting();
    assert.deepEqual(statesOf(await project.run()), { 1: 'merged', 2: 'conflict' });
    await assert.rejects(project.resume(), /The conflict in task 2 is not resolved/);
    assertSucceeded(await project.resume({ retry: ['2'] }));
    assert.equal(project.show('same.txt'), '2');
  });

  it('a resume asks git whether what the log calls merged is on the branch', async () => {
    const project = conflicting();
    await project.run();
    project.git('branch', '-f', 'feature/plan', 'main');
    await assert.rejects(project.resume({ retry: ['2'] }), /no longer/);
  });

  it('work that an agent left in no ref reaches the branch, and only after verify', async () => {
    const sh = 'git checkout -q --detach; echo 1 > 1.txt; git add -A; git commit -qm Adrift';
    const verify =
      'for at in HEAD feature/plan; do git log -1 --format=%s $at; done > "$SIGNALS/seen"';
    const project = engineProject(planOf(task(1, { sh })), { config: { planloom: { verify } } });
    assertSucceeded(await project.run());
    assert.deepEqual(linesIn(project, 'seen'), ['Adrift', 'Start']);
    assert.deepEqual(project.subjects(), ['Adrift']);
  });

  it("a process that keeps an agent's output open does not hold up the run", async () => {
    const project = engineProject(planOf(task(1, { sh: 'sleep 600 &\necho 1 > 1.txt' })), {
      config: { planloom: { setup: 'sleep 600 &', verify: 'sleep 600 &' } },
    });
    assertSucceeded(await project.run());
  });
});
