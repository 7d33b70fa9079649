import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import { parseAddress } from '../../src/engine/run/publishing/github';
import { hostOnGitHub } from '../support/github';
import { ensureSshKeygen } from '../support/programs';
import { scratchFolder } from '../support/repo';
import { assertExit, planOf, project, task, teamOf } from './support';

const BUNDLED = '## Execution Mode\n\nmode: solo\npr_strategy: bundled\n';
const PLAN = planOf(task(1), BUNDLED);
const RUN = ['run', 'plan.md', '--yes'];

describe('where pull requests go', () => {
  let github;
  afterEach(() => github?.close());

  async function hosted(plan = PLAN) {
    const repo = project(plan);
    github = await hostOnGitHub(repo);
    Object.assign(repo.options, { isolated: true, env: { ...github.env, ...repo.options.env } });
    return repo;
  }
  async function forked(plan = PLAN) {
    const repo = await hosted(plan);
    github.forkOf = 'parent';
    repo.git('remote', 'add', 'upstream', 'http://github.localhost/parent/app.git');
    repo.git('update-ref', 'refs/remotes/upstream/main', 'main');
    return repo;
  }
  const owners = () => github.pulls.map(({ url }) => url.split('/')[3]);
  const finding = async (repo) =>
    (await repo.cli('doctor')).stdout.split('pull requests')[1].replace(/\s+/g, ' ');

  it('from a fork to its upstream, as the proposal says', async () => {
    const repo = await forked();
    assert.match(await finding(repo), /on github.localhost\/parent\/app, after a push to origin/);
    const result = await repo.cli(...RUN);
    assertExit(result, 0);
    assert.match(result.stderr, /open on github.localhost\/parent\/app/);
    assert.deepEqual(owners(), ['parent'], result.stdout);
  });

  it("from an organization's fork, and only once if the answer is lost", async () => {
    const repo = await forked();
    github.isOrganization = true;
    // The first answer is an error although the pull request was made, as after a cut connection.
    github.afterCreating = async () => github.disconnect();
    assertExit(await repo.cli(...RUN), 0);
    const { json } = await repo.cli('runs', 'pr', '--json');
    assert.deepEqual(owners(), ['parent']);
    assert.deepEqual(
      json.pullRequests.map(({ url }) => url),
      [github.pulls[0].url],
    );
    assert.match(github.pulls[0].body, /Write 1/);
  });

  it('to the fork itself, for a base that only it has, or after `gh repo set-default`', async () => {
    const repo = await forked();
    repo.git('switch', '-qc', 'mine');
    repo.git('push', '-q', 'origin', 'mine');
    assertExit(await repo.cli(...RUN), 0);
    repo.git('switch', '-q', 'main');
    repo.git('config', 'remote.origin.gh-resolved', 'base');
    assertExit(await repo.cli(...RUN), 0);
    assert.deepEqual(owners(), ['acme', 'acme']);
  });

  it("to the fork, for one that is stacked on the fork's branch", async () => {
    const streams = ['id: a, scope: [1.txt]', 'id: b, scope: [2.txt], blocked_by: [a]'];
    const team = teamOf(streams, 'pr_strategy: one-per-workstream\n');
    const repo = await forked(planOf(task(1), task(2), team));
    assertExit(await repo.cli(...RUN), 0);
    assert.deepEqual(owners(), ['parent', 'acme']);
  });

  it('to the host behind an SSH alias (POSIX)', async function () {
    if (process.platform === 'win32') this.skip();
    // Its package has ssh too.
    ensureSshKeygen();
    const repo = await hosted();
    // Ssh finds its settings by the account, not by HOME, so this one is told where they are.
    const bin = scratchFolder('bin');
    writeFileSync(join(bin, 'config'), 'Host work\n  HostName github.localhost\n');
    const ssh = `#!/bin/sh\n[ "$1" = -G ] && exec ${which.sync('ssh')} -F ${bin}/config "$@"\n`;
    writeFileSync(join(bin, 'ssh'), ssh, { mode: 0o755 });
    repo.options.env.PATH = bin + delimiter + repo.options.env.PATH;
    repo.git('remote', 'set-url', 'origin', 'git@work:acme/app.git');
    repo.git('remote', 'add', 'other', 'git@work:other/app.git');
    const result = await repo.cli(...RUN);
    assert.deepEqual(owners(), ['acme'], result.stdout);
  });

  it('with a title and a report that are longer than GitHub takes', async () => {
    const long = (_, at) => task(at + 1, { name: 'café '.repeat(800) });
    const tasks = Array.from({ length: 18 }, long);
    const plan = planOf(...tasks, BUNDLED).replace('A plan', 'Long '.repeat(80));
    const repo = await hosted(plan);
    const result = await repo.cli(...RUN, '--json');
    assert.deepEqual(result.json.notes, []);
    assert.match(
      github.pulls[0].body.replaceAll('café ', ''),
      /Task 1[^]*\|\n\nThe rest is too long for GitHub/,
    );
    assert.match(github.pulls[0].title, /^Long .*…$/);
  });

  it('nowhere, with nothing pushed, when the host is not GitHub', async () => {
    const repo = await hosted();
    repo.git('remote', 'set-url', 'origin', 'http://me:token@gitlab.localhost/group/sub/app.git');
    const foreign = /origin is on gitlab.localhost/;
    assert.match(await finding(repo), foreign);
    const result = await repo.cli(...RUN);
    assertExit(result, 0);
    assert.match(result.stderr, foreign);
    const asked = await repo.cli('runs', 'pr');
    assertExit(asked, 1);
    for (const { stdout } of [result, asked]) {
      assert.match(stdout, /git push origin feature\/plan/);
      assert.doesNotMatch(stdout, /gh pr create|token/);
    }
    assert.deepEqual([github.branches(), github.requests], [['main'], 0]);
  });

  it('to a server that gh has a login for', async () => {
    const repo = await hosted();
    const { env } = repo.options;
    const login =
      'github.localhost:\n  user: acme\n  oauth_token: dummy\n  users:\n    acme:\n      oauth_token: dummy\n';
    writeFileSync(join(env.GH_CONFIG_DIR, 'hosts.yml'), login);
    writeFileSync(join(env.GH_CONFIG_DIR, 'config.yml'), 'version: "1"\n');
    Object.assign(env, { GH_HOST: undefined, GH_TOKEN: undefined });
    assert.match(await finding(repo), /gh opens them on github.localhost\/acme\/app/);
  });

  for (const [title, token] of [
    ['no login', undefined],
    ['a login that has expired', 'stale'],
  ]) {
    it(`nowhere, with nothing pushed, when gh has ${title}`, async () => {
      const repo = await hosted();
      repo.options.env.GH_TOKEN = token;
      assert.match(await finding(repo), /not logged in to github.localhost/);
      const result = await repo.cli(...RUN);
      assertExit(result, 0);
      assert.match(result.stdout, /gh auth login[^]*git push origin/);
      assert.deepEqual(github.branches(), ['main']);
    });
  }

  it('reads each form of address', async () => {
    for (const url of [
      'git@github.com:acme/app.git',
      'ssh://git@github.com:22/acme/app',
      'https://x:secret@GitHub.com/acme/app.git/',
      'https://www.github.com/acme/app',
    ]) {
      assert.deepEqual(await parseAddress(url), { host: 'github.com', owner: 'acme', name: 'app' });
    }
    for (const path of ['/srv/app.git', '../a:b', 'C:\\app', 'file:///srv/app.git', '-oX:a/b']) {
      assert.equal(await parseAddress(path), null, path);
    }
  });
});
