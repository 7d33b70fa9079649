import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { planloom, startPlanloom } from '../support/cli';
import { scratchFolder, scratchRepo } from '../support/repo';
import { until } from '../support/until';
import { assertExit, inTerminal, planOf, task } from './support';

const CONFIG = 'guardrail.config.yaml';

/** An npm project with nothing to install, alone in its folder. */
function shop(test = 'node total.js', files = {}) {
  const repo = scratchRepo(
    {
      'package.json': JSON.stringify({ scripts: { test } }),
      'total.js': '',
      'plan.md': planOf(task(1)),
      ...files,
    },
    join(scratchFolder(), 'shop'),
  );
  return {
    ...repo,
    init: (...args) => planloom(['init', ...args], { cwd: repo.root }),
    config: () => (existsSync(repo.path(CONFIG)) ? readFileSync(repo.path(CONFIG), 'utf8') : null),
    assertTidy() {
      assert.deepEqual(readdirSync(dirname(repo.root)), ['shop']);
      assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
    },
  };
}

describe('planloom init', () => {
  it('tries the commands with the included files, and keeps the comments', async () => {
    const before = '# Ours\nplanloom:\n  agent: shell\n  retries: 1 # flaky\n';
    const repo = shop('cat .env && node total.js', { '.gitignore': '.env\n', [CONFIG]: before });
    repo.write({ '.env': 'A=1\n' });
    const result = await repo.init('--yes', '--without', 'startEarly');
    assertExit(result, 0);
    assert.equal(
      repo.config(),
      `${before}  setup: npm install --no-package-lock\n  verify: npm test\n  verifySlots: 2\n  repair: true\n` +
        '  worktrees:\n    include: [/.env]\nbudgets:\n  perRunUSD: 25\n',
    );
    repo.assertTidy();
  });

  it('runs and writes nothing without approval', async () => {
    const repo = shop();
    const result = await repo.init();
    assertExit(result, 2);
    assert.match(result.stderr, /can waste money[^]*Pass --yes/);
    assert.doesNotMatch(result.stderr, /Running/);
    assert.equal(repo.config(), null);
    repo.assertTidy();
  });

  it('leaves out a verify that fails, and shows why with secrets hidden', async () => {
    const repo = shop('cat .env; exit 3', { '.gitignore': '.env\n' });
    repo.write({ '.env': 'API_KEY=k8Qz3vXw91LmPq27Rt\n' });
    const result = await repo.init('--yes');
    assertExit(result, 1);
    assert.match(result.stderr, /verify failed[^]*API_KEY=\[hidden\]/);
    assert.match(repo.config(), /setup:/);
    assert.doesNotMatch(repo.config(), /verify|startEarly/);
    repo.assertTidy();
  });

  it("keeps the project's own tests when a check from its CI fails", async () => {
    const repo = shop(undefined, { '.travis.yml': 'script: npm run lint\n' });
    const result = await repo.init('--yes');
    assertExit(result, 0);
    assert.match(
      result.stderr,
      /npm run lint && npm test failed, so the checks from CI are left out/,
    );
    assert.match(repo.config(), /verify: npm test\n/);
  });

  it('lets the user edit a command that fails (Linux)', async function () {
    if (process.platform !== 'linux') this.skip();
    const repo = shop('exit 3');
    const terminal = inTerminal(['init'], { cwd: repo.root });
    try {
      for (const [question, keys] of [
        ['in a scratch worktree?', 'y'],
        ['> npm test', ' || node total.js'],
        ['Write these settings', 'y'],
      ]) {
        await terminal.shows(question);
        terminal.type(`${keys}\r`);
      }
      assert.equal(await terminal.exit, 0);
      assert.match(repo.config(), /verify: npm test \|\| node total\.js\n/);
    } finally {
      terminal.close();
    }
  });

  it("says so when verify reads the checkout's source", async () => {
    const repo = shop();
    repo.write({ [CONFIG]: `planloom: { verify: node ${repo.path('total.js')} }\n` });
    const result = await repo.init('--yes');
    assertExit(result, 1);
    assert.match(result.stderr, /passes even with the worktree's source broken/);
    assert.equal(readFileSync(repo.path('total.js'), 'utf8'), '');
  });

  it('stops the trial on Ctrl-C, and leaves nothing', async () => {
    const started = join(scratchFolder(), 'started');
    const repo = shop(`touch ${started} && sleep 600`);
    const { child, finished } = startPlanloom(['init', '--yes'], { cwd: repo.root });
    await until('verify to start', () => existsSync(started));
    child.kill('SIGINT');
    assertExit(await finished, 2);
    assert.equal(repo.config(), null);
    repo.assertTidy();
  });

  it('is offered at the gate, which then shows the new settings (Linux)', async function () {
    if (process.platform !== 'linux') this.skip();
    const repo = shop();
    const terminal = inTerminal(['run', 'plan.md', '--agent', 'shell'], { cwd: repo.root });
    const answer = async (question, keys) => {
      await terminal.shows(question);
      terminal.type(`${keys}\r`);
    };
    try {
      await answer('or i to set up this repository', 'i');
      await answer('in a scratch worktree?', 'n');
      await answer('or i to set up this repository', 'i');
      await answer('in a scratch worktree?', 'y');
      await answer(`Write these settings to ${CONFIG}`, 'y');
      await terminal.shows('npm test');
      await answer('Run this plan?', 'n');
      assert.equal(await terminal.exit, 2);
      assert.doesNotMatch(terminal.text().split('Wrote')[1], /or i to/);
    } finally {
      terminal.close();
    }
  });
});
