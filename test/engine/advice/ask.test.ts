import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ask } from '../../../src/engine/advice/ask';
import { identify } from '../../../src/engine/platform/process';
import { gitIn, scratchFolder, scratchRepo } from '../../support/repo';
import { requestTo } from './support';

const WAIT = 'setInterval(() => {}, 1000);';
const LOOK = `report({ cwd: process.cwd(), files: fs.readdirSync('.').sort() });`;

describe('asking an agent for a review', () => {
  it('gives it the prompt, and returns its answer and cost', async () => {
    const script = `console.log('{"cost_usd": 0.25}'); console.log('You said ' + prompt);`;
    const { answer, costUSD } = await ask(requestTo(script, '').request, 'hello');
    assert.deepEqual([answer.trim(), costUSD], ['You said hello', 0.25]);
  });

  it('runs it in a copy of HEAD that leads nowhere, and removes the copy', async () => {
    const repo = scratchRepo({ 'a.txt': 'a\n' });
    repo.write({ 'draft.txt': 'not committed\n' });
    const state = () => [repo.git('status', '--porcelain'), repo.git('for-each-ref')];
    const before = state();
    const script = `${LOOK}
      const git = (...args) => require('node:child_process').execFileSync('git', args).toString();
      fs.writeFileSync('a.txt', 'changed');
      git('branch', 'stray');
      console.log('remotes: [' + git('remote') + ']');`;
    const { request, reported } = requestTo(script, '', { root: repo.root });
    const { answer } = await ask(request, 'Review.');
    assert.deepEqual([reported().files, answer.trim()], [['.git', 'a.txt'], 'remotes: []']);
    assert.deepEqual(state(), before);
    assert.ok(!existsSync(reported().cwd));
  });

  for (const [where, files, rootOf] of [
    ['outside a repository', ['.git'], () => undefined],
    [
      'before the first commit',
      ['.git'],
      () => {
        const root = scratchFolder();
        gitIn(root)('init', '-q');
        return root;
      },
    ],
    [
      'in a linked worktree on no branch',
      ['.git', 'README.md'],
      () => {
        const [repo, root] = [scratchRepo(), join(scratchFolder(), 'a tree')];
        repo.git('worktree', 'add', '-q', '--detach', root);
        repo.commit({ 'later.txt': '' });
        return root;
      },
    ],
  ]) {
    it(`works ${where}`, async () => {
      const { request, reported } = requestTo(LOOK, '', { root: rootOf() });
      await ask(request, 'Review.');
      assert.deepEqual(reported().files, files);
    });
  }

  for (const [what, agent, config, message] of [
    ['the shell agent', 'shell', {}, /cannot review a plan/],
    ['an unknown agent', 'nobody', {}, /There is no agent "nobody"/],
    ['a budget of nothing', 'reviewer', { budgets: { perRunUSD: 0 } }, /does not fit the cap/],
  ]) {
    it(`refuses ${what}, and starts nothing`, async () => {
      const { request, reported } = requestTo(LOOK, '', { config });
      await assert.rejects(ask({ ...request, agent }, 'Review.'), { name: 'Refusal', message });
      assert.throws(reported, { code: 'ENOENT' });
    });
  }

  for (const [what, script, config, message] of [
    ['fails', `console.error('No model.'); process.exit(3);`, {}, /by reviewer failed: .*3/],
    [
      'runs out of time',
      WAIT,
      { concurrency: { perSubagentTimeoutMs: 1000 } },
      /stopped after .*perSubagentTimeoutMs/,
    ],
    [
      'passes the lowest budget',
      `console.log('{"cost_usd": 2}'); ${WAIT}`,
      { budgets: { perSubagentUSD: 5, perRunUSD: 1 } },
      /stopped at \$2\.00, past the cap of \$1\.00/,
    ],
  ]) {
    it(`says so when the agent ${what}`, () =>
      assert.rejects(ask(requestTo(script, '', { config }).request, 'Review.'), message));
  }

  it('ends the agent when cancelled', async () => {
    const script = `report({ pid: process.pid, cwd: process.cwd() }); console.log('Reading'); ${WAIT}`;
    const { request, reported } = requestTo(script, '');
    const controller = new AbortController();
    const onProgress = ({ activity }) => activity === 'Reading' && controller.abort();
    const asking = ask({ ...request, signal: controller.signal, onProgress }, 'Review.');
    await assert.rejects(asking, /The review was cancelled/);
    assert.deepEqual([identify(reported().pid), existsSync(reported().cwd)], [null, false]);
  });
});
