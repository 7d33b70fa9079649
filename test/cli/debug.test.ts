import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { planloom } from '../support/cli';
import { scratchFolder } from '../support/repo';
import { planOf, project, task } from './support';

describe('PLANLOOM_DEBUG', () => {
  const fail = (env) =>
    planloom(['critique', 'made-up-token.md', '--json'], { cwd: scratchFolder(), env });

  it('writes the log to stderr, without secrets, and leaves stdout as it is', async () => {
    const quiet = await fail({ PLANLOOM_DEBUG: '' });
    assert.doesNotMatch(quiet.stderr, /Z planloom: /);
    const { stdout, stderr } = await fail({ PLANLOOM_DEBUG: '1', A_TOKEN: 'made-up-token' });
    assert.equal(stdout, quiet.stdout);
    assert.match(stderr, /^\S+Z planloom: Command: critique\n/);
    const failure = stderr.slice(stderr.indexOf('planloom: The command failed'));
    assert.match(failure, /\[hidden\]\.md.*\n +at /);
    assert.doesNotMatch(failure, /made-up-token/);
  });

  it("logs a run's events from the library too", () => {
    const options = JSON.stringify({ plan: project(planOf(task(1))).path('plan.md') });
    const program = `require('planloom').runScheduler({ ...${options}, approve: () => true })`;
    const { stdout, stderr } = spawnSync(process.execPath, ['-e', program], {
      cwd: __dirname,
      env: { ...process.env, PLANLOOM_DEBUG: '1' },
      encoding: 'utf8',
    });
    assert.equal(stdout, '');
    assert.match(stderr, /Z planloom: .*task\.merged/);
  });
});
