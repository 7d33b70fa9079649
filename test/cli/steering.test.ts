import assert from 'node:assert/strict';
import { ask, byTurn } from '../engine/run/conversation/support';
import { assertExit, inTerminal, meet, planOf, project, statesOf, task } from './support';

const asking = task(1, {
  needs: 'none',
  sh: byTurn(ask('Left or \u001b[31mright?'), 'echo left > 1.txt'),
});

describe('steering, on the command line', () => {
  it('halts with exit 1 when nobody can be asked, and an answer finishes the run', async () => {
    const repo = project(planOf(asking));
    const halted = await repo.cli('run', 'plan.md', '--yes');
    assertExit(halted, 1);
    assert.match(
      halted.stdout,
      /Needs your attention\n +Task 1 asks: Left or [^]*planloom task tell 1/,
    );
    assert.ok(!halted.stdout.includes('\u001b'));
    assert.match((await repo.cli('run', 'plan.md')).stderr, /has halted[^]*planloom run resume/);
    assertExit(await repo.cli('task', 'tell', '7', 'Left'), 2);
    const answered = await repo.cli('task', 'tell', '1', 'Left', '--json');
    assertExit(answered, 0);
    assert.deepEqual([answered.json.status, answered.json.tasks[0].waiting], ['succeeded', null]);
  });

  it('asks about a changed plan before a command, and names the landed task that it redoes', async () => {
    const repo = project(planOf(asking, task(2, { needs: 'none' })));
    await repo.cli('run', 'plan.md', '--yes');
    repo.write({ 'plan.md': planOf(asking, task(2, { needs: 'none', sh: 'touch other.txt' })) });
    assert.match((await repo.cli('task', 'skip', '7')).stderr, /^error: Run \w+ has no task 7/);
    const refused = await repo.cli('task', 'tell', '1', 'Left');
    assertExit(refused, 2);
    assert.match(refused.stderr, /Landed, but no longer in the plan[^.]*Task 2\./);
  });

  it('steers a run that another process drives, and a paused run exits 0', async () => {
    const repo = project(planOf(task(1, { sh: meet('never') }), task(2), task(3)));
    const { finished } = repo.start('run', 'plan.md', '--yes', '--json');
    await repo.started('1');
    assertExit(await repo.cli('runs', 'pause'), 0);
    assertExit(await repo.cli('task', 'skip', '1'), 0);
    const paused = await finished;
    assertExit(paused, 0);
    assert.deepEqual(
      [paused.json.halt.reason, statesOf(paused.json)],
      ['paused', { 1: 'skipped', 2: 'pending', 3: 'pending' }],
    );
    assert.match((await repo.cli('runs', 'list')).stdout, / 0 of 3 /);
  });

  it('asks there and then in a terminal (Linux)', async function () {
    if (process.platform !== 'linux') this.skip();
    const repo = project(
      planOf(asking, '### Task 2: Look\n\n**agent:** human\n**depends_on:** Task 1\n'),
    );
    const terminal = inTerminal(['run', 'plan.md', '--yes'], repo.options);
    try {
      await terminal.shows('Enter leaves it for later');
      terminal.type('Left\r');
      await terminal.shows('Type /accept when it is done');
      terminal.type('/accept\r');
      assert.equal(await terminal.exit, 0, terminal.text());
    } finally {
      terminal.close();
    }
  });
});
