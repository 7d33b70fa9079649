import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { topicOfPlan } from '../../src/engine/run/proposing/branches';
import { ask, byTurn } from '../engine/run/conversation/support';
import { CLI } from '../support/cli';
import { cloneWithRun } from './imported';
import { assertExit, planOf, project, statesOf, task } from './support';

describe('planloom mcp', () => {
  const clients = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

  /** Connects as a host does. `person` answers its forms; without one, the host has no elicitation. */
  async function connect(repo, person?, env = {}) {
    const capabilities = person ? { elicitation: {} } : {};
    const client = new Client({ name: 'test', version: '1' }, { capabilities });
    clients.push(client);
    if (person) client.setRequestHandler(ElicitRequestSchema, ({ params }) => person(params));
    const server = { command: process.execPath, args: [CLI, 'mcp'], cwd: repo.root };
    await client.connect(new StdioClientTransport({ ...server, env: { ...process.env, ...env } }));
    return async (name, args = {}) => {
      const result = await client.callTool({ name, arguments: args }, undefined, {
        timeout: 300_000,
      });
      assert.notEqual(result.content[0].text, '');
      return result.structuredContent;
    };
  }

  it('starts, accepts, skips and merges only when a person approves', async () => {
    const repo = project(
      planOf(
        task(1, { needs: 'none', sh: byTurn(ask('Left or right?'), 'echo left > 1.txt') }),
        '### Task 2: Look\n\n**agent:** human\n**depends_on:** Task 1\n',
      ),
    );
    const forms = [];
    let answer = () => ({ action: 'decline' });
    const call = await connect(repo, (form) => (forms.push(form), answer()));
    const cannotAsk = await connect(repo);
    const approving = async (work) => {
      answer = () => ({ action: 'accept', content: {} });
      return work().finally(() => (answer = () => ({ action: 'cancel' })));
    };
    const assertNotDone = async (name, args, command) => {
      const before = repo.traces();
      for (const host of [call, cannotAsk]) {
        const result = await host(name, args);
        assert.equal(result.approved, false);
        assert.match(result.command, command);
        assert.doesNotMatch(result.command, /--yes/);
      }
      assert.deepEqual(repo.traces(), before);
    };

    assert.deepEqual((await call('check_plan', { plan: 'plan.md' })).tiers, [['1'], ['2']]);
    assert.match((await call('start_run', { proposal: 'made up' })).error, /no such proposal/);
    const { proposal } = await call('propose_run', { plan: 'plan.md' });
    await cannotAsk('propose_run', { plan: 'plan.md' });
    await assertNotDone('start_run', { proposal }, /^planloom run .*plan\.md/);
    assert.match(forms[0].message, /^Run 2 tasks on the branch feature\/plan/);
    // Claude Code shows only the first three lines.
    const [, hint, summary] = forms[0].message.split('\n');
    assert.match(hint, /cut short.*: planloom run .*plan\.md --detach$/);
    assert.match(summary, /It runs the agent shell\.$/);
    assert.equal(forms[0].requestedSchema.required, undefined);

    // An approval covers only the plan that the person was shown.
    const text = repo.git('show', 'main:plan.md');
    answer = () => (repo.write({ 'plan.md': `${text}\nMore.\n` }), { action: 'accept' });
    assert.match((await call('start_run', { proposal })).error, /The plan has changed/);
    repo.git('checkout', 'plan.md');
    await call('propose_run', { plan: 'plan.md' });
    const { run } = await approving(() => call('start_run', { proposal }));

    const waitFor = () => call('wait_for_run', { timeout: 200 });
    assert.equal((await waitFor()).tasks[0].waiting.message, 'Left or right?');
    const job = await connect(repo, () => assert.fail('A job must not reach a form.'), {
      PLANLOOM_RUN_ID: run,
    });
    for (const action of ['tell', 'accept']) {
      const refused = await job('steer_task', { task: '1', action, text: 'Left' });
      assert.equal(refused.problems[0].code, 'own-job');
    }
    await cannotAsk('steer_task', { task: '1', action: 'tell', text: 'Left' });
    assert.equal((await waitFor()).tasks[1].waiting.reason, 'manual');
    assert.match(
      (await call('steer_task', { task: '2', action: 'tell', text: 'Done' })).error,
      /Task 2/,
    );
    for (const action of ['accept', 'skip']) {
      await assertNotDone(
        'steer_task',
        { task: '2', action },
        new RegExp(`^planloom task ${action}`),
      );
    }
    assert.deepEqual(statesOf(await call('run_status')), { 1: 'merged', 2: 'waiting' });

    await approving(() => call('steer_task', { run, task: '2', action: 'accept' }));
    assert.equal((await waitFor()).status, 'succeeded');
    await assertNotDone('merge_run', {}, /^planloom runs merge/);
    assert.equal((await approving(() => call('merge_run'))).outcome, 'merged');
    assert.equal(repo.git('show', 'main:1.txt'), 'left');
  });

  it('merges an imported run only when a person has approved it here', async () => {
    const repo = project(planOf(task(1)));
    assertExit(await repo.cli('run', 'plan.md', '--yes'), 0);
    const clone = await cloneWithRun(repo);
    const [forms, answers] = [[], ['accept', 'decline', 'accept', 'accept']];
    const call = await connect(clone, ({ message }) => {
      forms.push(message);
      return { action: answers.shift(), content: {} };
    });
    assert.equal((await call('merge_run')).approved, false);
    assert.match(forms[1], /was imported[^]*No verify command/);
    assert.equal(clone.git('ls-tree', 'main', '1.txt'), '');
    assert.equal((await call('merge_run')).outcome, 'merged');
    assert.equal(clone.git('show', 'main:1.txt'), '1');
  });
});

describe("a run's branch", () => {
  for (const [file, title, topic] of [
    ['cozy-wandering-otter.md', 'Plan: Add a password reset', 'add-a-password-reset'],
    ['cozy-wandering-otter.md', 'cozy-wandering-otter.md', 'cozy-wandering-otter'],
    ['add-billing-page.md', 'Billing Implementation Plan', 'add-billing-page'],
    ['../.claude/plans/make-a-plan-steady-candle.md', 'Cart Implementation Plan', 'cart'],
    ['reset.md', 'Add a password reset', 'reset'],
  ]) {
    it(`is ${topic} for ${file}, titled "${title}"`, () =>
      assert.equal(topicOfPlan({ planFile: `/repo/plans/${file}`, title }), topic));
  }
});
