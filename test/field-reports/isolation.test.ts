import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { meet } from '../cli/support';
import {
  conflicting,
  linesIn,
  useLfs,
  withEnv,
  withoutLfs,
} from '../engine/run/repositories/support';
import { assertSucceeded, engineProject, planOf, task, taskOf } from '../engine/run/support';

const saysWhereItRan = () =>
  engineProject(planOf(task(1, { sh: 'pwd >> "$SIGNALS/ran"; touch 1.txt' })));

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

describe('field reports of broken isolation:', () => {
  it('without git-lfs, the run is refused', async () => {
    const project = saysWhereItRan();
    useLfs(project);
    await assert.rejects(withEnv(withoutLfs(), project.run), /Install git-lfs/);
    assert.deepEqual(linesIn(project, 'ran'), []);
  });

  it('when a worktree cannot be filled, no agent runs anywhere', async () => {
    const project = saysWhereItRan();
    project.commit({ '.gitattributes': '*.bin filter=broken\n', 'data.bin': 'content' });
    const filter = { clean: 'cat', smudge: 'false', required: 'true' };
    for (const [key, value] of Object.entries(filter)) {
      project.git('config', `filter.broken.${key}`, value);
    }
    const { errorType, error } = taskOf(await project.run(), 1);
    assert.equal(errorType, 'isolation_failed');
    assert.match(error, /filter/);
    assert.deepEqual(linesIn(project, 'ran'), []);
  });

  it('a test runner finds no copies after a run, nor by default during one', async () => {
    const crawl = 'find "$STATE/../.." -name a.test.js | wc -l | tr -d " "';
    const files = { 'a.test.js': '' };
    const plan = planOf(task(1, { sh: `${crawl} > 1.txt` }));
    const inside = { planloom: { worktrees: { root: '.claude/worktrees' } } };
    for (const [config, seen] of [[inside, '2'] as const, [{}, '1'] as const]) {
      const project = engineProject(plan, { files, config });
      assertSucceeded(await project.run());
      assert.equal(project.show('1.txt'), seen);
      assert.equal(execSync(crawl, { encoding: 'utf8' }), '1\n');
    }
  });

  it('a file that two tasks wrote and neither declared is reported for both', async () => {
    const report = readFileSync((await conflicting().run()).report, 'utf8');
    assert.match(report, /## Undeclared files\n\n- Task 1.*`same\.txt`\n- Task 2.*`same\.txt`\n/);
  });

  it('servers that take their port from PLANLOOM_SLOT run side by side', async () => {
    const ids = [1, 2, 3];
    const ports = await freePorts(ids.length);
    const server = `require('net').createServer().listen([${ports}][process.env.PLANLOOM_SLOT], '127.0.0.1', function () { console.log(this.address().port); });`;
    const serve = (id) => [
      `node server.js > ${id}.txt 2>&1 &`,
      `until [ -s ${id}.txt ]; do sleep 0.05; done`,
      meet(...ids),
    ];
    const plan = planOf(...ids.map((id) => task(id, { needs: 'none', sh: serve(id).join('\n') })));
    const project = engineProject(plan, { files: { 'server.js': server } });
    assertSucceeded(await project.run());
    assert.deepEqual(ids.map((id) => project.show(`${id}.txt`)).sort(), ports.map(String).sort());
  });
});
