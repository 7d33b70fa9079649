import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { planloom } from '../support/cli';
import { scratchFolder, writeFiles } from '../support/repo';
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

  it('finds the ACP agents that are installed, and says which limits hold on them', async () => {
    const bin = scratchFolder('bin');
    for (const program of ['opencode', 'cursor-agent', 'copilot', 'goose']) {
      writeFiles(bin, { [program]: '', [`${program}.cmd`]: '' });
      chmodSync(join(bin, program), 0o755);
    }
    const env = { PATH: bin + delimiter + process.env.PATH };
    const { json } = await planloom(['doctor', '--json'], { cwd: project('').root, env });
    for (const agent of ['opencode', 'cursor', 'copilot', 'goose']) {
      const { status, message } = json.find(({ name }) => name === `agent ${agent}`);
      assert.equal(status, 'ok');
      assert.match(message, /only the timeout holds/);
    }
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
