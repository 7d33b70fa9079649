import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeFolder } from '../../../src/engine/platform/disk';
import { scratchFolder, writeFiles } from '../../support/repo';
import { withEnv, writeScript } from '../run/repositories/support';

describe('removing a worktree', () => {
  it('removes its read-only and closed folders too', async function () {
    if (process.platform === 'win32') this.skip();
    const parent = scratchFolder();
    writeFiles(parent, { 'tree/cache/closed/file': '', 'tree/cache/file': '' });
    chmodSync(join(parent, 'tree/cache/closed'), 0);
    chmodSync(join(parent, 'tree/cache'), 0o555);
    // Root overrides modes, so its `rm` runs without that right.
    const rm = String(execFileSync('sh', ['-c', 'command -v rm'])).trim();
    const limit =
      process.getuid() === 0 ? 'setpriv --bounding-set=-dac_override,-dac_read_search' : '';
    const bin = scratchFolder();
    writeScript(bin, 'rm', `${limit} ${rm} "$@" || { touch "${parent}/refused"; exit 1; }`);
    await withEnv({ PATH: `${bin}:${process.env.PATH}` }, () =>
      removeFolder(join(parent, 'tree'), join(parent, 'aside')),
    );
    assert.deepEqual(readdirSync(parent), ['refused']);
  });
});
