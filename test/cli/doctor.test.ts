import assert from 'node:assert/strict';
import { assertExit, project } from './support';

describe('planloom doctor', () => {
  it('exits 0 where a plan could run, and creates nothing', async () => {
    const repo = project('');
    const before = repo.traces();
    const result = await repo.cli('doctor');
    assertExit(result, 0);
    assert.match(result.stdout, /^ok +repository .*git version/m);
    assert.deepEqual(repo.traces(), before);
  });

  it('exits 1 and names what is wrong', async () => {
    const repo = project('', {
      'guardrail.config.yaml': 'planloom: { agent: shell, retries: many }\n',
    });
    const result = await repo.cli('doctor', '--json');
    assertExit(result, 1);
    const { message } = result.json.find(({ status }) => status === 'error');
    assert.match(message, /guardrail\.config\.yaml:1:36: .*retries/);
  });
});
