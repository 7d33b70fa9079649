import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { withEnoughTime } from '../../../support/until';
import {
  afterLanding,
  assertSucceeded,
  awaitSignal,
  engineProject,
  eventsOf,
  giveSignal,
  planOf,
  statesOf,
  task,
  taskOf,
} from '../support';
import { firstThen, linesIn } from './support';

/** Task 1 renames a function, while task 2 adds a caller of its old name. */
const RENAME_AND_CALL = {
  files: {
    'lib.sh': 'greet() { echo hello; }\n',
    'check.sh': 'set -e\n. ./lib.sh\nfor file in use*.sh; do . "./$file"; done\n',
    'use.sh': 'true\n',
  },
  rename: task(1, {
    files: ['Modify: `lib.sh`'],
    sh: `${awaitSignal('2')}\necho 'welcome() { echo hello; }' > lib.sh\nsh check.sh`,
  }),
  call: (sh) => task(2, { files: ['Create: `use-2.sh`'], needs: 'none', sh }),
  oldName: `echo greet > use-2.sh\nsh check.sh\n${giveSignal('2')}\n${afterLanding(1)}`,
};

describe('verify', () => {
  const { files, rename, call, oldName } = RENAME_AND_CALL;

  for (const useDedicatedMergeWorktree of [true, false]) {
    const concurrency = { useDedicatedMergeWorktree };

    it(`keeps the branch green when two tasks pass alone and fail together (useDedicatedMergeWorktree ${useDedicatedMergeWorktree})`, async () => {
      const config = { concurrency, planloom: { verify: 'sh check.sh' } };
      const project = engineProject(planOf(rename, call(oldName)), { config, files });
      const view = await project.run();
      assert.deepEqual(statesOf(view), { 1: 'merged', 2: 'failed' });
      const { errorType, error, log, tipSha } = taskOf(view, 2);
      assert.equal(errorType, 'verify_failed');
      for (const text of [error, readFileSync(log, 'utf8'), readFileSync(view.report, 'utf8')]) {
        assert.match(text, /greet: (command )?not found/);
      }
      assert.deepEqual(project.subjects(), ['Task 1: Write 1']);
      assert.equal(project.git('reflog', 'feature/plan').split('\n').length, 2);
      assert.equal(project.show('use-2.sh', tipSha), 'greet');
    });

    it(`hands the combined tree to another attempt (useDedicatedMergeWorktree ${useDedicatedMergeWorktree})`, async () => {
      const mend = 'grep greet use-2.sh\ngrep welcome lib.sh\necho welcome > use-2.sh';
      const config = { concurrency, planloom: { verify: 'sh check.sh', retries: 1 } };
      const project = engineProject(planOf(rename, call(firstThen(oldName, mend))), {
        config,
        files,
      });
      const view = await project.run();
      assertSucceeded(view);
      assert.equal(project.show('use-2.sh'), 'welcome');
      assert.match(readFileSync(view.report, 'utf8'), /landed on attempt 2/);
    });
  }

  it('sees what would land, and not the ignored files that the agent made', async () => {
    const project = engineProject(planOf(task(1, { sh: 'touch 1.txt helper.local' })), {
      config: { planloom: { verify: 'cat helper.local' } },
      files: { '.gitignore': '*.local\n' },
    });
    assert.equal(taskOf(await project.run(), 1).errorType, 'verify_failed');
  });

  it('lands nothing that it writes, and starts clean each time', async () => {
    const verify =
      'test ! -e coverage && ! grep x plan.md.bak && touch coverage && echo x > plan.md.bak';
    const project = engineProject(planOf(task(1), task(2, { needs: 'none' })), {
      config: { planloom: { verify } },
      files: { 'plan.md.bak': '' },
    });
    assertSucceeded(await project.run());
    assert.equal(
      project.git('diff', '--name-only', 'main', 'feature/plan'),
      '1.txt\n2.txt\nplan.md',
    );
  });

  it('is stopped by the timeout', async () => {
    const verify =
      'test ! -e 1.txt || { echo started; echo yes > "$SIGNALS/verifying"; sleep 600; }';
    await withEnoughTime(2000, async (perSubagentTimeoutMs) => {
      const config = { concurrency: { perSubagentTimeoutMs }, planloom: { verify } };
      const project = engineProject(planOf(task(1)), { config });
      const { errorType, error } = taskOf(await project.run(), 1);
      if (!linesIn(project, 'verifying').length) return false;
      assert.equal(errorType, 'verify_failed');
      assert.match(
        error,
        RegExp(`did not end in ${perSubagentTimeoutMs / 1000}\\.0 s[^]*\nstarted`),
      );
      return true;
    });
  });

  const installing = {
    setup:
      'mkdir node_modules; ! grep broken package.json && cp package.json node_modules/installed',
    verify: 'cmp package.json node_modules/installed',
  };
  const manifest = { 'package.json': 'one\n', '.gitignore': 'node_modules\n' };

  it('runs after setup again only when a manifest changed', async () => {
    const setup = `${installing.setup} && echo "$PLANLOOM_TASK_ID $(basename "$PWD")" >> "$SIGNALS/setups"`;
    const plan = planOf(task(1), task(2), task(3, { sh: 'echo two | tee package.json 3.txt' }));
    const project = engineProject(plan, {
      config: { planloom: { ...installing, setup } },
      files: manifest,
    });
    assertSucceeded(await project.run());
    assert.deepEqual(
      linesIn(project, 'setups').filter((line) => line.endsWith('integration')),
      ['_base integration', '3 integration'],
    );
  });

  it('does not blame the next task for a setup that another one broke', async () => {
    const afterFailure = `until grep -qs task.failed "$STATE/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done`;
    const plan = planOf(
      task(1),
      task(2, { needs: 'Task 1', sh: 'echo broken | tee package.json 2.txt' }),
      task(3, { needs: 'Task 1', sh: `${afterFailure}\necho 3 > 3.txt` }),
    );
    const config = { planloom: { ...installing, keepGoing: true } };
    const view = await engineProject(plan, { config, files: manifest }).run();
    assert.deepEqual(statesOf(view), { 1: 'merged', 2: 'failed', 3: 'merged' });
    assert.equal(taskOf(view, 2).errorType, 'setup_failed');
  });
});

describe('retries', () => {
  const withAgent = (sh, planloom) =>
    engineProject(planOf(task(1)), {
      config: {
        planloom: { agent: 'mine', agents: { mine: { command: ['sh', '-c', sh] } }, ...planloom },
      },
    });

  it("give the agent the failure's output", async () => {
    const project = withAgent('grep "wanted 4[2]" > 1.txt || echo 41 > 1.txt', {
      verify: 'test ! -e 1.txt || grep -q 42 1.txt || { echo "wanted $((40 + 2))"; exit 1; }',
      retries: 1,
    });
    assertSucceeded(await project.run());
    assert.equal(project.show('1.txt'), 'wanted 42');
  });

  it('keep what a crashed attempt wrote, and add up the cost', async () => {
    const sh = `echo '{"cost_usd": 0.25}'; echo try >> 1.txt; test "$(grep -c . 1.txt)" = 3`;
    const project = withAgent(sh, { retries: 2 });
    const view = await project.run();
    assertSucceeded(view);
    assert.deepEqual([project.show('1.txt'), view.costUSD], ['try\ntry\ntry', 0.75]);
  });

  it('are spent in a new project, where verify has nothing to run on the base', async () => {
    const sh = firstThen('echo false > test.sh', 'echo true > test.sh; touch 1.txt');
    const project = withAgent(sh, { verify: 'sh test.sh', retries: 1 });
    assertSucceeded(await project.run());
    assert.equal(project.show('test.sh'), 'true');
  });

  it('run out', async () => {
    const planloom = { verify: 'test ! -e 1.txt', retries: 2 };
    const view = await withAgent('echo try >> 1.txt', planloom).run();
    assert.deepEqual([view.status, eventsOf(view, 'task.started').length], ['halted', 3]);
  });

  it('are not spent on a setup that fails before any agent', async () => {
    const view = await withAgent('true', { setup: 'false', retries: 2 }).run();
    assert.deepEqual([taskOf(view, 1).errorType, taskOf(view, 1).attempt], ['setup_failed', 1]);
  });
});
