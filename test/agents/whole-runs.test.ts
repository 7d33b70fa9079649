import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { planOf, statesOf, task, teamOf } from '../cli/support';
import { withEnoughTime } from '../support/until';
import { AGENTS, assertCost, describeWithAgents } from './agents';
import { HANGS } from './model';
import { processesIn } from './offline';
import { runPlan, withPlan } from './run-plan';

const NAMES = Object.keys(AGENTS);
const write = (id) => ({ write: `${id}.txt`, content: `${id}\n` });
const refusal = (status, type, message) => ({ status, error: { type, message } });

const ERRORS = {
  'an API error': {
    reply: refusal(500, 'api_error', 'Internal server error'),
    cause: /could not get an answer from its model/,
  },
  'a usage limit': {
    reply: refusal(429, 'insufficient_quota', 'You exceeded your current quota'),
    cause: /reached a usage limit/,
    waits: true,
  },
  'a refused key': {
    reply: refusal(401, 'authentication_error', 'Refused'),
    cause: /is not logged in\. To log in, run/,
  },
};

for (const [agent, { replyUSD }] of Object.entries(AGENTS)) {
  describeWithAgents(`a run with the real ${agent}`, () => {
    const errors = Object.entries(ERRORS).map(([what, error], i) => ({
      ...error,
      what,
      id: String(i + 3),
    }));
    let run;

    before('run a task of each fate', async function () {
      this.timeout(600_000);
      const pastTheCap = [{ run: 'ls' }, { run: 'pwd' }, { run: 'sleep 601' }, write('late')];
      const steps = {
        1: [write(1), { run: 'cat 1.txt 1.txt > twice.txt' }],
        2: [write(2), ...pastTheCap],
        ...Object.fromEntries(errors.map(({ id, reply }) => [id, [write(id), reply]])),
      };
      const tasks = Object.keys(steps).map((id) => task(id, { needs: 'None' }));
      run = await runPlan(planOf(...tasks), steps, {
        planloom: { agent, keepGoing: true },
        budgets: { perSubagentUSD: 3.5 * replyUSD },
      });
    });

    const keptBy = (id) => readdirSync(run.tasks[id - 1].worktree);

    it("lands a task's commit, at the cost of the mock's usage", () => {
      assert.equal(statesOf(run)[1], 'merged', run.stderr);
      assert.equal(run.git('diff', '--name-only', 'main', run.branch), '1.txt\ntwice.txt');
      assert.equal(run.onBranch('twice.txt'), '1\n1');
      assert.equal(run.subjects(run.branch).length, 1);
      assert.equal(run.requestsOf('1').length, 3);
      assertCost(run.eventOf('1', 'task.completed').actual_cost_usd, 3 * replyUSD);
    });

    it('stops a task at its cap, records what it really spent, and keeps its work', () => {
      const failed = run.eventOf('2', 'task.failed');
      assert.equal(failed.error_type, 'budget_exceeded', failed.error_message);
      assert.equal(run.requestsOf('2').length, 4);
      assertCost(failed.actual_cost_usd, 4 * replyUSD);
      assert.ok(keptBy(2).includes('2.txt') && !keptBy(2).includes('late.txt'));
    });

    for (const { id, what, cause, waits } of errors) {
      it(`${waits ? 'holds' : 'fails'} a task on ${what}, with that cause and the cost so far`, () => {
        const ended = run.eventOf(id, waits ? 'task.waiting' : 'task.failed');
        const { error, waiting } = run.tasks[id - 1];
        assert.match(waits ? ended.message : ended.error_message, cause);
        assert.match(waits ? waiting.message : error, cause);
        assertCost(ended.actual_cost_usd, replyUSD);
        assert.ok(keptBy(id).includes(`${id}.txt`));
      });
    }

    it('halts with the sum of the costs, and no process left', () => {
      assert.deepEqual([run.code, run.status], [1, 'halted']);
      assertCost(run.costUSD, (3 + 4 + errors.length) * replyUSD);
      assert.deepEqual(processesIn(run.root), []);
    });
  });
}

// The agents that speak ACP meet their timeout in acp.test.ts.
describeWithAgents('a run whose real agent passes its timeout', function () {
  this.timeout(600_000);
  const waits = Array.from({ length: 20 }, (_, i) => ({ run: `sleep ${604 + i}` }));

  for (const agent of ['claude', 'codex']) {
    it(`leaves no process of ${agent} behind`, () =>
      withEnoughTime(5000, async (perSubagentTimeoutMs) => {
        const { tasks, root, eventOf } = await runPlan(
          planOf(task(1)),
          { 1: [HANGS, ...waits] },
          {
            planloom: { agent, killGraceMs: 500 },
            concurrency: { perSubagentTimeoutMs },
          },
        );
        assert.equal(tasks[0].errorType, 'timeout');
        assert.equal(eventOf('1', 'task.timeout').timeout_ms, perSubagentTimeoutMs);
        assert.deepEqual(processesIn(root), []);
        return readdirSync(tasks[0].worktree).includes('1.txt');
      }));
  }
});

describeWithAgents('a run with all three real agents', function () {
  this.timeout(600_000);
  const idOf = (agent) => String(NAMES.indexOf(agent) + 1);
  const workstream = (agent) =>
    `id: ${agent}, subagent_type: ${agent}, isolation: worktree, scope: [${idOf(agent)}.txt]`;
  const plan = planOf(teamOf(NAMES.map(workstream)), ...NAMES.map((agent) => task(idOf(agent))));
  const stepsOf = (more) =>
    Object.fromEntries(NAMES.map((agent) => [idOf(agent), [write(idOf(agent)), ...more(agent)]]));

  it('has them work at the same time, and lands one linear branch', async () => {
    const allThere = NAMES.map((agent) => `[ -e "$TMPDIR/${agent}.here" ]`).join(' && ');
    const meet = (agent) =>
      `touch "$TMPDIR/${agent}.here"; until ${allThere}; do sleep 0.1; done; echo met`;
    const run = await runPlan(
      plan,
      stepsOf((agent) => [{ run: meet(agent) }]),
    );
    assert.deepEqual([run.code, run.status], [0, 'succeeded'], run.stderr);
    assert.deepEqual(['1.txt', '2.txt', '3.txt'].map(run.onBranch), ['1', '2', '3']);
    assert.equal(run.git('rev-list', '--merges', run.branch), '');
    for (const [agent, { settings, replyUSD }] of Object.entries(AGENTS)) {
      assert.equal(run.requestsOf(idOf(agent))[0].model, settings.model);
      assertCost(run.eventOf(idOf(agent), 'task.completed').actual_cost_usd, 3 * replyUSD);
    }
    assert.match(run.requestsOf('1').at(-1).results[1], /^met$/m);
    assert.doesNotMatch(run.stderr, /no known price|No price is known/);
    assert.deepEqual(processesIn(run.root), []);
  });

  it("prices an unknown model as its vendor's most expensive one for a cap, and says so", async () => {
    const agents = Object.fromEntries(
      NAMES.map((agent) => [agent, { ...AGENTS[agent].settings, model: `unlisted-for-${agent}` }]),
    );
    const run = await runPlan(
      plan,
      stepsOf(() => []),
      { planloom: { agents }, budgets: { perSubagentUSD: 5 } },
    );
    assert.equal(run.status, 'succeeded', run.stderr);
    const said = run.stderr.replace(/\s+/g, ' ');
    for (const agent of NAMES) {
      assert.ok(said.includes(`for-${agent}, so a dollar cap prices it as`), said);
      const costUSD = run.eventOf(idOf(agent), 'task.completed').actual_cost_usd;
      assert.ok(costUSD > 2 * AGENTS[agent].replyUSD, `${agent}: ${costUSD}`);
    }
    assert.doesNotMatch(run.report(), /\$0\.00/);
  });
});

describeWithAgents('a run whose real agent reaches a usage limit', function () {
  this.timeout(600_000);

  it('spends no retry on it, and finishes on a clean start, both attempts paid for', async () => {
    const [agent] = NAMES;
    const limited = { 1: [{ write: 'draft', content: 'draft' }, ERRORS['a usage limit'].reply] };
    await withPlan(planOf(task(1)), limited, { planloom: { agent, retries: 1 } }, async (user) => {
      const { halt, tasks } = await user.run();
      assert.deepEqual(
        [halt.reason, tasks[0].waiting.until, tasks[0].attempt],
        ['waiting', null, 1],
      );
      user.script({ 1: [write(1)] });
      const run = await user.planloom('task', 'retry', '1');
      assert.equal(run.status, 'succeeded', run.stderr);
      assert.equal(run.git('show', `${run.savedWork[0].ref}:draft`), 'draft');
      assertCost(run.costUSD, 3 * AGENTS[agent].replyUSD);
    });
  });
});
