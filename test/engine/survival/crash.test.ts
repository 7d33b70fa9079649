import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJob } from '../../../src/engine/jobs/watch';
import { showRun } from '../../../src/engine/run/operations/runs';
import { assertExit, meet, planOf, project, statesOf, task } from '../../cli/support';
import { writeFiles } from '../../support/repo';
import { until } from '../../support/until';
import { configOf, eventsOf } from '../run/support';
import { RESUME, rigged, RUN } from './rig';

describe('a run whose engine died while an agent was at work', () => {
  /** Its one agent has written half its work, and waits for the signal `go` to do `rest`. */
  async function crashed({ rest = 'echo whole >> 1.txt', config = {} } = {}) {
    const plan = planOf(task(1, { sh: `echo half >> 1.txt\n${meet('go')}\n${rest}` }));
    const repo = project(plan, { 'guardrail.config.yaml': configOf(config) });
    const engine = repo.start(...RUN);
    await repo.started('1');
    engine.child.kill('SIGKILL');
    await engine.finished;
    const show = () => showRun(repo.root);
    const job = dirname((await show()).tasks[0].log);
    return {
      ...repo,
      show,
      job,
      go: () => writeFiles(repo.signals, { go: '' }),
      agentEnds: () => until('the agent to end', () => readJob(job).state !== 'running'),
    };
  }

  async function assertLandedOnce(repo, text) {
    assert.equal(repo.git('show', 'feature/plan:1.txt'), text);
    assert.equal((await repo.show()).tasks[0].attempt, 1);
  }

  it('shows it running, keeps gc away from it, and adopts it', async () => {
    const repo = await crashed();
    const view = await repo.show();
    assert.deepEqual([view.halt.reason, statesOf(view)], ['crashed', { 1: 'running' }]);
    assertExit(await repo.cli('runs', 'gc', view.run), 2);
    assertExit(await repo.cli('runs', 'cleanup', '--force-unlock'), 0);
    assert.match((await repo.cli('runs', 'gc', '--json')).json.kept[0], /still at work/);

    const resumed = repo.start(...RESUME);
    await until('the resume', () => eventsOf(view, 'run.resumed').length > 0);
    repo.go();
    assertExit(await resumed.finished, 0);
    await assertLandedOnce(repo, 'half\nwhole');
  });

  it('lands the work of an agent that has ended since, and keeps the time of its end', async () => {
    const repo = await crashed();
    repo.go();
    await repo.agentEnds();
    const [{ activity, endedAt }] = (await repo.show()).tasks;
    assert.match(activity, /has ended. Resume/);
    assert.equal(endedAt, readJob(repo.job).endedAt);
    assertExit(await repo.cli(...RESUME), 0);
    const view = await repo.show();
    assert.equal(view.tasks[0].endedAt, endedAt);
    assert.ok(endedAt < eventsOf(view, 'run.resumed')[0].ts);
    await assertLandedOnce(repo, 'half\nwhole');
  });

  it('has still held the agent to its cap, and records what it spent', async () => {
    const rest = `echo '{"cost_usd": 7}'\n${meet('never')}`;
    const repo = await crashed({ rest, config: { budgets: { perSubagentUSD: 2 } } });
    repo.go();
    await repo.agentEnds();
    const { json } = await repo.cli(...RESUME, '--json');
    assert.deepEqual([json.tasks[0].errorType, json.costUSD], ['budget_exceeded', 7]);
    assert.equal(json.tasks[0].endedAt, readJob(repo.job).endedAt);
  });

  it('calls the task interrupted if its supervisor died too, and asks before it goes on', async () => {
    const repo = await crashed();
    process.kill(
      JSON.parse(readFileSync(join(repo.job, 'supervisor.json'), 'utf8')).pid,
      'SIGKILL',
    );
    await repo.agentEnds();
    assert.deepEqual(statesOf(await repo.show()), { 1: 'interrupted' });
    const refused = await repo.cli(...RESUME);
    assertExit(refused, 2);
    assert.match(refused.stderr, /--confirm-interrupted-tasks 1/);

    // The agent that had lost its supervisor is gone, or it would write the rest now.
    repo.go();
    assertExit(await repo.cli(...RESUME, '--confirm-interrupted-tasks', '1', '--keep-partial'), 0);
    await assertLandedOnce(repo, 'half');
  });

  it('asks nothing about an agent whose folder was made, but which was never launched', async () => {
    const plan = planOf(task(1, { sh: 'echo whole >> 1.txt' }));
    const config = configOf({ planloom: { setup: meet('go') } });
    const repo = project(plan, { 'guardrail.config.yaml': config });
    const engine = repo.start(...RUN);
    await repo.started('1');
    engine.child.kill('SIGKILL');
    await engine.finished;
    mkdirSync(join((await showRun(repo.root)).folder, 'logs', '1_agent-1'));
    writeFiles(repo.signals, { go: '' });
    assertExit(await repo.cli(...RESUME), 0);
    assert.equal(repo.git('show', 'feature/plan:1.txt'), 'whole');
  });

  it('can be cancelled, which stops the agent and frees the lock', async () => {
    const repo = await crashed();
    const { json } = await repo.cli('runs', 'cancel', '--json');
    assert.deepEqual([json.halt.reason, statesOf(json)], ['cancelled', { 1: 'interrupted' }]);
    assert.equal(readJob(repo.job).end.kind, 'stopped');
    assert.equal(readFileSync(join(json.tasks[0].worktree, '1.txt'), 'utf8'), 'half\n');
    assert.match((await repo.cli('runs', 'cleanup', '--force-unlock')).stdout, /not locked/);
  });
});

describe('a run whose engine died at the branch (POSIX)', () => {
  before(function () {
    if (process.platform === 'win32') this.skip();
  });

  const only = '*update-ref*feature/plan*';
  for (const [when, moment, lastEvent] of [
    ['as git was making it', { where: 'in-update-ref', nth: 1, git: 'killed' }, 'run.started'],
    [
      'as git was moving it',
      { where: 'in-update-ref', nth: 2, git: 'killed' },
      'run.branch_moving',
    ],
    ['between moving it and logging that', { where: 'after-git', nth: 2 }, 'run.branch_moving'],
  ] as const) {
    it(`lands its task once: ${when}`, async () => {
      const plan = planOf(task(1, { sh: 'echo 1 >> 1.txt' }));
      const repo = rigged({ 'plan.md': plan, 'guardrail.config.yaml': configOf() });
      assert.equal((await repo.engine(RUN, { ...moment, only })).signal, 'SIGKILL');
      assert.equal(repo.events().at(-1).event, lastEvent);
      assertExit(await repo.cli(...RESUME), 0);
      assert.equal(repo.git('rev-list', '--count', 'feature/plan', '--', '1.txt'), '1');
      assert.equal(repo.events().filter(({ event }) => event === 'task.merged').length, 1);
    });
  }
});
