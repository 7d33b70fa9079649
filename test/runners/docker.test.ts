import assert from 'node:assert/strict';
import { assertExit, planOf, task } from '../cli/support';
import { describeRunner } from './suite';
import { RUN } from './support';
import { survivingTests } from './surviving';
import { workingTests } from './working';

describeRunner('docker', 'working', workingTests);
describeRunner('docker', 'surviving', survivingTests);

describeRunner('docker', 'the engine', ({ host, project }) => {
  it('refuses a run whose image is missing, before it makes anything', async () => {
    const repo = project(planOf(task(1)), { settings: { image: 'localhost/absent:1' } });
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 2);
    assert.match(result.stderr, /lacks the image localhost\/absent:1/);
    assert.equal(repo.run(), undefined);
  });

  it('fetches the work of a container that was stopped while no engine watched', async () => {
    const args = [...host().settings.args, '--user=4321'];
    const sh = 'touch "$HOME/session"; echo holding; sleep 777';
    const repo = project(planOf(task(1, { sh })), { settings: { args } });
    repo.start(...RUN);
    await repo.logs(1, 'holding');
    await repo.kill();
    await repo.inside(1, 'id -u > /tmp/planloom/work/1.txt');
    await host().docker('stop', await repo.containerOf(1));
    const { json } = await repo.cli('run', 'resume', '--json');
    assert.equal(json.tasks[0].state, 'interrupted');
    assert.equal(repo.inWorktree(1, '1.txt'), '4321\n');
  });
});
