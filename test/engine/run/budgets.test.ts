import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { propose } from '../../../src/engine/run/operations/propose';
import { capTokensOffer, describeProposal } from '../../../src/engine/run/view/describe-proposal';
import {
  assertSucceeded,
  awaitSignal,
  engineProject,
  eventsOf,
  planOf,
  statesOf,
  task,
  taskOf,
} from './support';

const spend = (usd) => `echo '{"cost_usd": ${usd}}'`;
const costing = (id, usd, then = '') =>
  task(id, { needs: 'none', sh: `echo ${id} > ${id}.txt\n${spend(usd)}\n${then}` });
const withBudgets = (budgets, estimateUSD, ...tasks) =>
  engineProject(planOf(...tasks), {
    config: { budgets, planloom: { agents: { shell: { estimateUSD } } } },
  });
const story = (view) => eventsOf(view).map(({ event, task_id }) => `${event} ${task_id}`);

describe('budgets', () => {
  it('stop an agent that passes its cap mid-task, and record its real cost', async () => {
    const project = withBudgets(
      { perSubagentUSD: 3 },
      1,
      costing(1, 50, `${awaitSignal('never')}`),
    );
    const view = await project.run();
    const { errorType, costUSD, worktree } = taskOf(view, 1);
    assert.deepEqual([errorType, costUSD, view.costUSD], ['budget_exceeded', 50, 50]);
    assert.equal(eventsOf(view, 'task.budget_released')[0].delta_vs_reservation_usd, 49);
    assert.ok(existsSync(join(worktree, '1.txt')));
  });

  it('land nothing of an agent that passed its cap and ended at once', async () => {
    const view = await withBudgets({ perSubagentUSD: 3 }, 1, costing(1, 50)).run();
    assert.equal(taskOf(view, 1).errorType, 'budget_exceeded');
  });

  it('refuse an estimate above the cap, before any worktree', async () => {
    const view = await withBudgets({ perSubagentUSD: 3 }, 4, task(1)).run();
    assert.equal(taskOf(view, 1).errorType, 'budget_exceeded');
    assert.deepEqual(eventsOf(view, 'task.started'), []);
  });

  it('make a task that does not fit wait for what others release', async () => {
    const view = await withBudgets({ perRunUSD: 3 }, 2, costing(1, 0.5), costing(2, 0.5)).run();
    assertSucceeded(view);
    const events = story(view);
    assert.ok(events.indexOf('task.budget_released 1') < events.indexOf('task.budget_reserved 2'));
  });

  it('halt only once those in flight have landed, and go on under a higher limit', async () => {
    const budgets = { perRunUSD: 10, perPhaseUSD: 3 };
    const project = withBudgets(budgets, 2, costing(1, 2), costing(2, 2));
    const view = await project.run();
    assert.deepEqual([view.halt.reason, statesOf(view)], ['budget', { 1: 'merged', 2: 'pending' }]);
    const [{ budget_remaining_usd, preflight_estimate_usd }] = eventsOf(view, 'task.budget_halt');
    assert.deepEqual([budget_remaining_usd, preflight_estimate_usd], [1, 2]);
    assert.equal((await project.resume()).halt.reason, 'budget');
    project.configure({ budgets: { perRunUSD: 4 } });
    const resumed = await project.resume();
    assertSucceeded(resumed);
    assert.equal(resumed.costUSD, 4);
  });

  it('hold an agent to what is left of the budget, whichever limit is lower', async () => {
    const spender = costing(1, 4, awaitSignal('never'));
    const view = await withBudgets({ perRunUSD: 3, perPhaseUSD: 10 }, 1, spender).run();
    assert.deepEqual([taskOf(view, 1).errorType, view.costUSD], ['budget_exceeded', 4]);
    assert.match(taskOf(view, 1).error, /what was left of the run's budget/);
  });

  it('raise the reservation of an agent that passes it', async () => {
    const view = await withBudgets({ perRunUSD: 5 }, 1, costing(1, 2.5)).run();
    assertSucceeded(view);
    const [raised] = eventsOf(view, 'task.budget_increased_reservation');
    assert.deepEqual([raised.prior_reserved_usd, raised.new_reserved_usd], [1, 2.5]);
  });

  it('halt the run when a raise does not fit beside the other reservations', async () => {
    const [waits, overruns] = [
      costing(1, 0, awaitSignal('never')),
      costing(2, 4, awaitSignal('never')),
    ];
    const view = await withBudgets({ perRunUSD: 5 }, 2, waits, overruns).run();
    assert.deepEqual([view.halt.reason, taskOf(view, 2).errorType], ['budget', 'budget_exceeded']);
    assert.equal(taskOf(view, 2).costUSD, 4);
  });

  it('show an unknown cost as unknown, and keep its reservation', async () => {
    const command = [process.execPath, '-e', 'fs.writeFileSync(process.env.PLANLOOM_TASK_ID, "x")'];
    const planloom = { agent: 'mute', agents: { mute: { command } } };
    const config = { budgets: { perRunUSD: 1.5 }, planloom };
    const view = await engineProject(planOf(task(1), task(2)), { config }).run();
    assert.deepEqual([view.costUSD, view.halt.reason], [null, 'budget']);
    assert.deepEqual(statesOf(view), { 1: 'merged', 2: 'pending' });
  });

  it("estimate by the median of the repository's earlier tasks, never above the cap", async () => {
    const project = engineProject(planOf(costing(1, 1), costing(2, 2), costing(3, 9)));
    const proposal = () => propose(project.path('plan.md'));
    const first = await proposal();
    assert.equal(first.estimateUSD, 0);
    assert.match(JSON.stringify(describeProposal(first)), /No cap is set/);
    await project.run();
    const second = await proposal();
    assert.equal(second.estimateUSD, 6);
    assert.match(
      JSON.stringify(describeProposal(second)),
      /\$2.00 a task for shell, the median of 3 earlier/,
    );
    project.configure({ budgets: { perSubagentUSD: 1.5, perRunUSD: 4 } });
    const capped = await proposal();
    assert.equal(capped.estimateUSD, 4.5);
    assert.match(capped.warnings[0].message, /\$4.50, which exceeds the run's budget of \$4.00/);
  });

  it('call a guess a guess, and offer a cap in tokens where no price is known', async () => {
    const agents = { codex: { command: [process.execPath] } };
    const project = engineProject(planOf(task(1)), {
      config: { planloom: { agent: 'codex', agents } },
    });
    const plain = await propose(project.path('plan.md'));
    assert.match(JSON.stringify(describeProposal(plain)), /\$1.00 a task for codex, a flat guess/);
    const capped = await propose(project.path('plan.md'), { capTokens: capTokensOffer(plain) });
    assert.match(JSON.stringify(describeProposal(capped)), /stopped after 5,000,000 tokens/);
    assert.equal(capTokensOffer(capped), null);
  });
});

describe('limits', () => {
  it('log a timeout, and then the failure', async () => {
    const config = { concurrency: { perSubagentTimeoutMs: 1000 } };
    const view = await engineProject(planOf(task(1, { sh: awaitSignal('never') })), {
      config,
    }).run();
    const [timeout, failure] = eventsOf(view).filter(({ event }) => /timeout|failed/.test(event));
    assert.deepEqual([timeout.event, timeout.timeout_ms], ['task.timeout', 1000]);
    assert.deepEqual([timeout.killed_signal, failure.error_type], ['SIGTERM', 'timeout']);
  });

  it('run no more agents than providerRateLimitConcurrency, each in a slot of its own', async () => {
    const sh =
      'mkdir "$SIGNALS/$PLANLOOM_SLOT"; sleep 0.2; rmdir "$SIGNALS/$PLANLOOM_SLOT"; echo $PLANLOOM_SLOT > $PLANLOOM_TASK_ID.txt';
    const ids = [1, 2, 3, 4, 5];
    const plan = planOf(...ids.map((id) => task(id, { needs: 'none', sh })));
    const project = engineProject(plan, {
      config: { planloom: { providerRateLimitConcurrency: 2 } },
    });
    assertSucceeded(await project.run());
    assert.deepEqual(new Set(ids.map((id) => project.show(`${id}.txt`))), new Set(['0', '1']));
  });

  it('start the longest remaining path first', async () => {
    const plan = planOf(task(1), task(2), task(3), task(4, { needs: 'Task 3' }));
    const view = await engineProject(plan).run({ maxParallel: 2 });
    assert.deepEqual(
      eventsOf(view, 'task.started')
        .slice(0, 2)
        .map((e) => e.task_id),
      ['3', '1'],
    );
  });
});
