import assert from 'node:assert/strict';
import { listRuns } from '../../../src/engine/run/operations/runs';
import { assertExit, meet, planOf, project, task } from '../../cli/support';
import { writeFiles } from '../../support/repo';
import { until } from '../../support/until';
import { RESUME, RUN } from './rig';

const WAITS = planOf(task(1, { sh: `echo 1 > 1.txt\n${meet('go')}` }));

describe('one repository', () => {
  it('takes one of twenty runs that start at once, and the others leave nothing', async () => {
    const repo = project(WAITS);
    const ended = [];
    const runs = Array.from({ length: 20 }, async () => ended.push(await repo.cli(...RUN)));
    try {
      await until('nineteen to end', () => ended.length === 19);
    } finally {
      writeFiles(repo.signals, { go: '' });
      await Promise.all(runs);
    }
    assertExit(ended.pop(), 0);
    const [{ run }, ...others] = await listRuns(repo.root);
    for (const refused of ended) {
      assertExit(refused, 2);
      assert.match(refused.stderr, new RegExp(`Run ${run} holds the lock`));
    }
    assert.deepEqual(others, []);
    assert.equal(repo.git('branch', '--format=%(refname:short)'), 'feature/plan\nmain');
  });

  it('stays with a run that is paused, which then finishes (POSIX)', async function () {
    if (process.platform === 'win32') this.skip();
    const repo = project(WAITS);
    const { child, finished } = repo.start(...RUN);
    await repo.started('1');
    child.kill('SIGSTOP');
    try {
      const gc = ['runs', 'gc', (await repo.cli('runs', 'show', '--json')).json.run];
      for (const args of [RUN, RESUME, gc, ['runs', 'cleanup', '--force-unlock']]) {
        const refused = await repo.cli(...args);
        assertExit(refused, 2);
        assert.match(refused.stderr, new RegExp(`holds the lock .*process ${child.pid}`));
      }
    } finally {
      child.kill('SIGCONT');
      writeFiles(repo.signals, { go: '' });
    }
    assertExit(await finished, 0);
  });
});
