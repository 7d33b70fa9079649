import assert from 'node:assert/strict';
import { planloom } from '../support/cli';
import { scratchFolder } from '../support/repo';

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
});
