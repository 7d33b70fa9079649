import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { propose } from '../../../../src/engine/run/operations/propose';
import { wallMs } from '../../../../src/engine/run/proposing/estimates';
import { taskOf as specTask } from '../../../simulation/specs';
import {
  assertSucceeded,
  awaitSignal,
  eventsOf,
  giveSignal,
  planOf,
  statesOf,
  task,
  taskOf,
} from '../support';
import { agentOf, byTurn, say, steerable } from './support';

const apart = (...ids) => planOf(...ids.map((id) => task(id, { needs: 'none' })));

describe('checks off the critical path', () => {
  it('verifies three tasks at once, and those behind a failure again without it', async () => {
    const meet = [giveSignal('v$PLANLOOM_TASK_ID'), ...['v1', 'v2', 'v3'].map(awaitSignal)];
    const verify = [
      '[ $PLANLOOM_TASK_ID != _base ] || exit 0',
      'echo $PLANLOOM_SLOT $PWD >> "$SIGNALS/sites"',
      ...meet,
      'test ! -e 1.txt',
    ].join('; ');
    const project = steerable(apart(1, 2, 3), {
      sh: `[ $PLANLOOM_TASK_ID = 1 ] || { ${awaitSignal('v1')}; }; touch $PLANLOOM_TASK_ID.txt`,
      planloom: { verify, verifySlots: 3, keepGoing: true },
    });
    assert.deepEqual(statesOf(await project.run()), { 1: 'failed', 2: 'merged', 3: 'merged' });
    const sites = project
      .mark('sites')
      .split('\n', 3)
      .map((line) => line.split(' '));
    assert.deepEqual(
      [0, 1].map((at) => new Set(sites.map((site) => site[at])).size),
      [3, 3],
    );
    assert.deepEqual(
      project.filesOn().filter((file) => file.endsWith('.txt')),
      ['2.txt', '3.txt'],
    );
  });

  it("runs a task's review and verify at the same time", async () => {
    const judge = agentOf(
      `${giveSignal('review')}; ${awaitSignal('verify')}; ${say({ verdict: 'pass' })}`,
    );
    const verify = `${giveSignal('verify')}; ${awaitSignal('review')}`;
    const view = await steerable(apart(1), {
      planloom: { verify, review: { agent: 'judge' }, agents: { judge } },
    }).run();
    assertSucceeded(view);
    assert.match(
      readFileSync(view.report, 'utf8'),
      /Where the time went[^]*Agents[^]*Reviews[^]*Verify/,
    );
  });

  const early = (mend, planloom) =>
    steerable(
      planOf(
        task(1, { sh: byTurn('echo bad > 1.txt', mend) }),
        task(2, {
          sh: byTurn(
            `cp 1.txt 2.txt; echo two >> 1.txt; ${giveSignal('early')}`,
            `grep -q '<<<<<<<' 1.txt; printf 'good\\ntwo\\n' > 1.txt; ${say({ cost_usd: 0.5 })}`,
          ),
        }),
      ),
      {
        planloom: {
          verify: `${awaitSignal('early')}; ! grep -qs bad 1.txt`,
          startEarly: true,
          ...planloom,
        },
      },
    );

  it('starts a task on unlanded work, and gives it a turn when that changes and clashes', async () => {
    const project = early('echo good > 1.txt', { retries: 1 });
    const view = await project.run();
    assertSucceeded(view);
    assert.deepEqual([project.show('1.txt'), project.show('2.txt')], ['good\ntwo', 'bad']);
    assert.deepEqual(
      eventsOf(view, 'task.merged').map(({ task_id }) => task_id),
      ['1', '2'],
    );
    assert.match(readFileSync(view.report, 'utf8'), /Starting early wasted \$0\.50/);
  });

  it('has an early check look again at work that has changed', async () => {
    const project = steerable(
      planOf(
        task(1, { sh: byTurn('echo bad > 1.txt', 'echo good > 1.txt') }),
        task(2, { files: ['None'], sh: 'cat 1.txt >> "$SIGNALS/early"' }),
      ),
      {
        planloom: {
          verify: `${awaitSignal('early')}; ! grep -qs bad 1.txt`,
          ...{ startEarly: true, retries: 1 },
        },
      },
    );
    assertSucceeded(await project.run());
    assert.equal(project.mark('early'), 'bad\ngood\n');
  });

  it('tells an early task that its need was left out during its review', async () => {
    const judge = agentOf(
      `${giveSignal('review-$PLANLOOM_TASK_ID')}; ${awaitSignal('go')}; ${say({ verdict: 'pass' })}`,
    );
    const project = steerable(planOf(task(1, { needs: 'none' }), task(2, { needs: 'Task 1' })), {
      sh: 'touch $PLANLOOM_TASK_ID.txt',
      planloom: { startEarly: true, review: { agent: 'judge' }, agents: { judge } },
    });
    const handle = await project.start();
    await project.signalled('review-2');
    await project.send({ kind: 'skip', task: '1' });
    project.signal('go');
    assertSucceeded(await handle.finished);
    assert.match(project.mark('prompt-2-2'), /has changed or was left out/);
  });

  it('keeps early work whose need never lands', async () => {
    const project = early('true', { keepGoing: true });
    const view = await project.run();
    assert.deepEqual(statesOf(view), { 1: 'failed', 2: 'completed' });
    assert.equal(project.show('2.txt', taskOf(view, 2).branch), 'bad');
    assert.deepEqual(project.subjects(), []);
  });

  const prepared = (first) =>
    steerable(
      planOf(
        task(1, { sh: `${awaitSignal('set-up-2')}; ${first}` }),
        task(2, { sh: 'cat node_modules/log 1.txt > 2.txt; echo $PLANLOOM_SLOT >> 2.txt' }),
      ),
      {
        files: { '.gitignore': 'node_modules\n' },
        planloom: {
          setup: `mkdir -p node_modules; echo $PLANLOOM_SLOT $(ls package.json) > node_modules/log; echo >> "$SIGNALS/set-up-$PLANLOOM_TASK_ID"`,
          startEarly: true,
        },
      },
    );

  it("sets a task's worktree up while its need is at work, in the slot that it then gets", async () => {
    const project = prepared('echo one > 1.txt');
    assertSucceeded(await project.run());
    const [atSetUp, need, atWork] = project.show('2.txt').split('\n');
    assert.deepEqual([atSetUp, need, project.mark('set-up-2')], [atWork, 'one', '\n']);
  });

  it('sets it up again when that need changes a manifest', async () => {
    const project = prepared('echo one > 1.txt; echo {} > package.json');
    assertSucceeded(await project.run());
    assert.match(project.show('2.txt'), /^\d+ package.json\none/);
  });

  it('removes a prepared worktree that no task came to use', async () => {
    const project = prepared('exit 1');
    assert.deepEqual(statesOf(await project.run()), { 1: 'failed', 2: 'pending' });
    assert.equal(project.git('worktree', 'list').split('\n').length, 2);
  });

  it('logs the released order of events with both settings off', async () => {
    const view = await steerable(planOf(task(1), task(2)), { planloom: { verify: 'true' } }).run();
    const each = [
      'budget_reserved',
      'started',
      'completed',
      'budget_released',
      'branch_moving',
      'merged',
    ];
    assert.deepEqual(
      eventsOf(view).map(({ event }) => event.split('.')[1]),
      ['started', ...each, ...each, 'branch_moving', 'plan_ticked', 'succeeded'],
    );
  });

  it('forecasts from history, ranks by it, and offers what would help', async () => {
    const plan = planOf(
      task(1, { needs: 'none' }),
      task(2, { needs: 'none' }),
      task(3, { needs: 'Task 1' }),
    );
    const project = steerable(plan, { planloom: { verify: 'true' } });
    const first = await propose(project.path('plan.md'));
    assert.deepEqual([first.forecast, first.offers.map(({ id }) => id)], [null, ['speed']]);
    await project.run();
    const { forecast, spec } = await propose(project.path('plan.md'));
    assert.equal(forecast.tasks, 3);
    assert.ok(forecast.wallMs > 0 && forecast.wallMs < forecast.oneAtATimeMs);
    assert.ok(spec.tasks.every(({ estimateMs }) => estimateMs > 0));
  });

  it('forecasts a chain and a tier as they work out on paper', () => {
    const timed = (id, needs) => specTask(id, needs, { estimateMs: 6 });
    const chain = [timed('1', []), timed('2', ['1']), timed('3', ['2']), timed('4', ['3'])];
    const tier = ['1', '2', '3'].map((id) => timed(id, []));
    const off = { slots: 3, verifyMs: 3, reviewMs: 0, verifySlots: 1, startEarly: false };
    const on = { ...off, verifySlots: 3, startEarly: true };
    assert.deepEqual(
      [wallMs(chain, off), wallMs(chain, on), wallMs(tier, off), wallMs(tier, on)],
      [36, 27, 15, 9],
    );
    // Tasks 2 and 4 start on drafts. Task 4 must still wait for Task 2, which it reaches through 3.
    chain[1].draftedNeeds = ['1'];
    chain[3].draftedNeeds = ['3'];
    assert.equal(wallMs(chain, on), 15);
  });
});
