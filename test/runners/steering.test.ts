// What does not depend on the kind of host is tried on Docker alone, where a container starts soonest.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { quoteCommand } from '../../src/engine/platform/shell';
import { containerShell } from '../../src/engine/run/operations/open-task';
import { showRun } from '../../src/engine/run/operations/runs';
import { assertExit, planOf, statesOf, task, teamOf } from '../cli/support';
import { describeRunner } from './suite';
import { RUN } from './support';

const INSIDE = 'test "$PWD" = /tmp/planloom/work';

/** Types a line into the task's shell, on a real pseudo-terminal. */
async function typeInContainer(repo, id, line) {
  const { command, env } = containerShell(await showRun(repo.root), id);
  const terminal = spawn('script', ['-qec', quoteCommand(command), '/dev/null'], {
    env: { PATH: process.env.PATH, HOME: repo.home, ...env },
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  terminal.stdin.write(`${line}; exit\n`);
  assert.deepEqual(await once(terminal, 'exit'), [0, null]);
}

describeRunner('docker', 'steering', ({ host, project }) => {
  it("shows a live cost, redirects, stops and retries a task, and takes what is typed in its container's terminal", async () => {
    const agent = `cat > /dev/null; echo '{"cost_usd": 0.25}'; echo "turn $PLANLOOM_TURN" | tee -a 1.txt; sleep 777`;
    const repo = project(planOf(task(1)), {
      planloom: { agent: 'mine', agents: { mine: { command: ['sh', '-c', agent] } } },
    });
    const engine = repo.start(...RUN);
    await repo.logs(1, 'turn 1');
    await repo.during(
      'its cost was shown',
      async () => (await showRun(repo.root)).costUSD === 0.25,
    );
    assertExit(await repo.cli('task', 'tell', '1', 'Otherwise.'), 0);
    await repo.logs(1, 'turn 2');
    assertExit(await repo.cli('task', 'stop', '1'), 0);
    const { json } = await engine.finished;
    assert.equal(json.tasks[0].container, await repo.containerOf(1));
    assert.equal(repo.inWorktree(1, '1.txt'), 'turn 1\nturn 2\n');

    await typeInContainer(repo, '1', 'echo before the retry >> 1.txt');
    const retried = repo.start('task', 'retry', '1', '--json');
    await repo.during('it began again', () => repo.logOf(1).split('turn 1').length === 3);
    assertExit(await repo.cli('task', 'stop', '1'), 0);
    const [saved] = (await retried.finished).json.savedWork;
    assert.equal(repo.git('show', `${saved.ref}:1.txt`), 'turn 1\nturn 2\nbefore the retry');
    assert.equal((await host().leftOf(json.run)).length, 1);

    await typeInContainer(repo, '1', 'echo by hand >> 1.txt');
    const result = await repo.cli('task', 'accept', '1', '--json');
    assertExit(result, 0);
    assert.equal(repo.git('show', `${json.branch}:1.txt`), 'turn 1\nby hand');
    assert.deepEqual(await host().leftOf(json.run), []);
    const view = await showRun(repo.root);
    assert.throws(() => containerShell(view, '1'), /has no container now/);
  });

  it("verifies a team's tasks in several slots, and then its merge, each on a fresh build", async () => {
    const plan = planOf(
      ...[1, 2, 3].map((id) => task(id, { needs: 'none', sh: `${INSIDE}\necho > ${id}.txt` })),
      teamOf([1, 2, 3].map((id) => `id: w${id}, scope: [${id}.txt], isolation: in-process`)),
    );
    const repo = project(plan, {
      files: { '.gitignore': 'built\n', '0.txt': '' },
      planloom: {
        runner: 'local',
        setup: `${INSIDE} && mkdir built && cp *.txt built`,
        verify: `${INSIDE} && test "$(ls built)" = "$(ls *.txt)"`,
        verifySlots: 2,
      },
    });
    const result = await repo.cli(...RUN, '--runner', 'docker');
    assertExit(result, 0);
    assert.match(result.stderr, /each task of w1, w2 and w3 gets a clone of its own/);
    assert.deepEqual(statesOf(result.json), { 1: 'merged', 2: 'merged', 3: 'merged' });

    repo.commit({ '4.txt': '' });
    assertExit(await repo.cli('runs', 'merge'), 0);
    assert.equal(repo.git('ls-files', '?.txt'), '0.txt\n1.txt\n2.txt\n3.txt\n4.txt');
    assert.deepEqual(await host().leftOf(repo.run()), []);
  });

  it("tries init's commands in a container too", async () => {
    const verify = `${INSIDE} && node index.js`;
    const repo = project('', { files: { 'index.js': '' }, planloom: { verify } });
    const result = await repo.cli('init', '--yes');
    assertExit(result, 0);
    assert.match(result.stderr, /verify passed/);
    assert.doesNotMatch(await host().docker('ps', '--all', '--format={{.Names}}'), /-init-/);
  });
});
