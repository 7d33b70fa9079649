import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from '../../support/repo';
import { seedsIn } from './rig';

const MOUNT = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"';

/** Arguments for `unshare`: only the command sees the small disk, which goes when it ends. */
const onSmallDisk = (folder, ...command) => ['-rm', 'sh', '-c', MOUNT, folder, ...command];

describe('a run whose disk fills up (Linux, where a user may mount a tmpfs)', function () {
  this.timeout(300_000);
  before(function () {
    if (spawnSync('unshare', onSmallDisk(scratchFolder(), 'true')).status !== 0) this.skip();
  });

  for (const seed of seedsIn(process.env.PLANLOOM_DISK_SEEDS ?? '1-4')) {
    it(`says so, loses nothing, and finishes once there is room: seed ${seed}`, async () => {
      const disk = scratchFolder('disk');
      const script = [process.execPath, '--import=tsx', join(__dirname, 'full-disk.ts')];
      await promisify(execFile)('unshare', onSmallDisk(disk, ...script, disk, String(seed)));
    });
  }
});
