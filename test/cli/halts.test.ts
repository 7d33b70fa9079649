import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/repo';
import { assertExit, meet, planOf, project, statesOf, task } from './support';

const FAILS_UNTIL_FIXED = planOf(
  task(1),
  task(2, {
    needs: 'Task 1',
    sh: 'echo draft > 2.txt\n[ -e "$SIGNALS/fixed" ] || { echo "no database" >&2; exit 3; }',
  }),
  task(3, { needs: 'Task 2' }),
);
const WAITS = planOf(task(1, { sh: `echo partial > 1.txt\n${meet('go')}` }));

describe('a halted run, on the command line', () => {
  it('exits 1 with the breakdown, and the command that it names finishes the run', async () => {
    const repo = project(FAILS_UNTIL_FIXED);
    const halted = await repo.cli('run', 'plan.md', '--yes');
    assertExit(halted, 1);
    assert.match(
      halted.stdout,
      /1 +landed[^]*2 +failed[^]*no database[^]*worktree: [^]*3 +pending/,
    );
    const { json } = await repo.cli('runs', 'show', '--json');
    assert.deepEqual(statesOf(json), { 1: 'merged', 2: 'failed', 3: 'pending' });
    assert.deepEqual([json.status, json.tasks[1].errorType], ['halted', 'crash']);
    assert.equal(readFileSync(join(json.tasks[1].worktree, '2.txt'), 'utf8'), 'draft\n');

    writeFiles(repo.signals, { fixed: '' });
    const [, command] = /planloom (run resume .*--retry 2)/.exec(halted.stdout);
    const resumed = await repo.cli(...command.split(' '), '--json');
    assertExit(resumed, 0);
    assert.doesNotMatch(resumed.stderr, /Task 1 landed/);
    assert.deepEqual([resumed.json.run, resumed.json.status], [json.run, 'succeeded']);
    assert.match(
      (await repo.cli('runs', 'list')).stdout,
      new RegExp(`${json.run} +succeeded +3 of 3`),
    );
  });

  it('finishes what does not depend on the failure with --keep-going', async () => {
    const repo = project(planOf(task(1, { sh: 'exit 1' }), task(2), task(3, { needs: 'Task 2' })));
    const result = await repo.cli('run', 'plan.md', '--yes', '--keep-going', '--json');
    assertExit(result, 1);
    assert.deepEqual(statesOf(result.json), { 1: 'failed', 2: 'merged', 3: 'merged' });
  });

  it('asks for approval again when the plan changed', async () => {
    const repo = project(FAILS_UNTIL_FIXED);
    await repo.cli('run', 'plan.md', '--yes');
    repo.write({ 'plan.md': FAILS_UNTIL_FIXED.replace('exit 3', 'true') });
    const refused = await repo.cli('run', 'resume', '--retry', '2');
    assertExit(refused, 2);
    assert.match(refused.stderr, /changed[^]*Tier 1[^]*--yes/);
    assertExit(await repo.cli('run', 'resume', '--retry', '2', '--yes'), 0);
  });

  it('is collected by gc, which prints a command that brings its work back', async () => {
    const repo = project(FAILS_UNTIL_FIXED);
    const { json } = await repo.cli('run', 'plan.md', '--yes', '--json');
    const { worktree } = json.tasks[1];
    assert.match((await repo.cli('runs', 'gc', json.run, '--dry-run')).stdout, /^Would remove/);
    assert.ok(existsSync(worktree));

    const collected = await repo.cli('runs', 'gc', json.run);
    assertExit(collected, 0);
    assert.ok(!existsSync(worktree));
    const [, ref, restore] = /Task 2: .*\((refs\/.*)\)\n +(git .*)/.exec(collected.stdout);
    assert.equal(repo.git('show', `${ref}:2.txt`), 'draft');
    execSync(restore, { cwd: repo.root, stdio: 'pipe' });
  });

  it('comes of `runs cancel` in another process, and lists the work that a restart saved', async () => {
    const repo = project(WAITS);
    const running = repo.start('run', 'plan.md', '--yes');
    await repo.started('1');
    assert.equal((await repo.cli('runs', 'show', '--json')).json.status, 'running');
    assertExit(await repo.cli('run', 'plan.md', '--yes'), 2);
    assertExit(await repo.cli('runs', 'cleanup', '--force-unlock'), 2);

    const cancelled = await repo.cli('runs', 'cancel', '--json');
    assertExit(cancelled, 0);
    assert.deepEqual([cancelled.json.status, cancelled.json.halt.reason], ['halted', 'cancelled']);
    assertExit(await running.finished, 1);

    writeFiles(repo.signals, { go: '' });
    assertExit(await repo.cli('run', 'resume'), 2);
    assertExit(await repo.cli('run', 'resume', '--confirm-interrupted-tasks', '1'), 0);
    assert.match((await repo.cli('runs', 'show')).stdout, /Saved work\n.*Task 1.*refs\/.*\n +git /);
  });

  it('comes of a killed process, whose lock passes to its resume', async () => {
    const repo = project(WAITS);
    const running = repo.start('run', 'plan.md', '--yes');
    await repo.started('1');
    running.child.kill('SIGKILL');
    await running.finished;
    const refused = await repo.cli('run', 'plan.md', '--yes');
    writeFiles(repo.signals, { go: '' });
    assertExit(refused, 2);
    assert.match(refused.stderr, /run resume.*--force-unlock/);
    assertExit(await repo.cli('run', 'resume'), 0);
    assert.match((await repo.cli('runs', 'cleanup', '--force-unlock')).stdout, /not locked/);
  });
});

describe('a repository with no runs, on the command line', () => {
  it('lists none, and has none to show, cancel or resume', async () => {
    const repo = project(WAITS);
    assert.deepEqual((await repo.cli('runs', 'list', '--json')).json, []);
    for (const args of ['runs show', 'runs cancel', 'runs pr', 'run resume', 'runs show ../..']) {
      assertExit(await repo.cli(...args.split(' ')), 2);
    }
  });
});
