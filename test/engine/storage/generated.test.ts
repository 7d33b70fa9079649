import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

describe('the generated types', () => {
  it('are those of the schemas as they are now', () => {
    const options = { cwd: join(__dirname, '../../..'), encoding: 'utf8' };
    const { status, stderr } = spawnSync(process.execPath, ['generate.mjs', '--check'], options);
    assert.equal(status, 0, stderr);
  });
});
