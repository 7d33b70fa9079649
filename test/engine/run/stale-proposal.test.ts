import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { propose, voidedBy } from '../../../src/engine/run/operations/propose';
import { proposeResume } from '../../../src/engine/run/operations/resume';
import { startRun } from '../../../src/engine/run/operations/start';
import { assertSucceeded, awaitSignal, engineProject, planOf, task } from './support';

describe('a proposal, when the repository changes under it', () => {
  for (const [command, reason] of [
    ['branch feature/plan', /branch feature\/plan has been made since/],
    ['branch feature/plan/part', /branch feature\/plan\/part has been made since/],
    ['branch feature', /branch feature has been made since/],
    ['switch -qc other', /switched to other/],
    ['switch -q --detach', /switched to a detached HEAD/],
  ]) {
    it(`is void after git ${command}`, async () => {
      const project = engineProject(planOf(task(1)));
      const proposal = await propose(project.path('plan.md'));
      project.git(...command.split(' '));
      await assert.rejects(startRun(proposal), reason);
      assert.ok(!existsSync(project.path('.claude')));
    });
  }

  it('is void while another run holds the lock', async () => {
    const project = engineProject(planOf(task(1, { sh: `${awaitSignal('go')}\ntouch 1.txt` })));
    const proposal = await propose(project.path('plan.md'));
    const other = await project.start();
    const problem = await voidedBy(proposal);
    project.signal('go');
    await other.finished;
    assert.equal(problem.code, 'locked');
  });
});

describe('a plan that leaves its place during a halt', () => {
  const planWith = (sh) => planOf(task(1), task(2, { sh }));
  async function halted() {
    const project = engineProject(planWith('exit 3'));
    assert.equal((await project.run()).status, 'halted');
    return project;
  }

  for (const tracked of [true, false]) {
    it(`is followed to its new name, ${tracked ? 'staged' : 'untracked'}`, async () => {
      const project = await halted();
      rmSync(project.path('plan.md'));
      project.write({
        'docs/new é.md': planWith('echo mended > 2.txt'),
        'other.md': planOf(task(7)),
      });
      if (tracked) project.git('add', '--all');
      const { changed, notice } = await proposeResume(project.root);
      assert.deepEqual([changed.spec.planFile, notice], [project.path('docs/new é.md'), null]);
      assertSucceeded(await project.resume({ retry: ['2'] }));
      assert.equal(project.show('2.txt'), 'mended');
    });
  }

  it('is said to be gone, when it cannot be found', async () => {
    const project = await halted();
    rmSync(project.path('plan.md'));
    const { changed, notice } = await proposeResume(project.root);
    assert.equal(changed, null);
    assert.match(notice, /plan\.md is gone, so the run goes on with the text that was approved/);
  });
});
