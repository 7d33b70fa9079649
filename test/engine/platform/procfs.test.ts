import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';

/** Where the test can choose the next pid, and sees no process but its own. */
const OWN_PIDS = ['--map-root-user', '--pid', '--fork', '--mount-proc'];
const canChoosePids =
  spawnSync('unshare', [...OWN_PIDS, 'sh', '-c', 'echo 9 > /proc/sys/kernel/ns_last_pid'])
    .status === 0;

const reusing = (lastPid) => `
  const { processTable } = require(${JSON.stringify(require.resolve('../../../src/engine/platform/process-table'))});
  const setLastPid = (pid) => fs.writeFileSync('/proc/sys/kernel/ns_last_pid', String(pid));
  const start = (detached) => {
    setLastPid(499);
    return child_process.spawn('sleep', ['600'], { detached, stdio: 'ignore' });
  };
  const leadsSession = () => processTable.survey(Infinity).find(({ pid }) => pid === 500).session === 500;
  const first = start(false);
  setLastPid(${lastPid});
  const before = leadsSession();
  first.on('exit', () => {
    start(true);
    fs.writeSync(1, JSON.stringify([before, leadsSession()]));
    process.exit();
  });
  first.kill();`;

describe('a survey of the processes', () => {
  for (const [when, lastPid] of Object.entries({ 'in order': 400, 'after starting over': 900 })) {
    it(`sees the new owner of a pid that is given out again ${when}`, function () {
      if (!canChoosePids) this.skip();
      const node = [process.execPath, '--require', 'tsx/cjs', '-e', reusing(lastPid)];
      assert.deepEqual(JSON.parse(execFileSync('unshare', [...OWN_PIDS, ...node])), [false, true]);
    });
  }
});
