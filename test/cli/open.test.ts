import assert from 'node:assert/strict';
import { writeFiles } from '../support/repo';
import { assertExit, inTerminal, meet, planOf, project, statesOf, task } from './support';

const ASK = `echo draft > 2.txt; echo '{"task_status": "question"}'`;

describe('planloom task open, with agents that keep no session', () => {
  let repo, run;

  async function assertRefused(id, cause) {
    const result = await repo.cli('task', 'open', id, '--json');
    assertExit(result, 2);
    assert.match(result.json.error, cause);
  }

  before('start a run whose task 2 asks, once it is let', async () => {
    repo = project(
      planOf(
        task(1),
        task(2, { needs: 'Task 1', sh: `${meet('go')}\n${ASK}` }),
        task(3, { needs: 'Task 2' }),
        task(4, { needs: 'None\n\n**agent:** human' }),
      ),
    );
    run = repo.cli('run', 'plan.md', '--yes');
    await repo.started('2');
  });

  it('refuses with the cause where there is nothing to take over', async () => {
    await Promise.all([
      assertRefused('1', /^Task 1 has landed\. Tell/),
      assertRefused('2', /^Task 2 is running\. Stop it first/),
      assertRefused('3', /^Task 3 has not started/),
      assertRefused('4', /^Task 4 is for a person/),
      assertRefused('9', /has no task 9/),
    ]).finally(() => writeFiles(repo.signals, { go: '' }));
    assertExit(await run, 1);
  });

  it('only prints the command as JSON, or with no terminal', async () => {
    const { json: shown } = await repo.cli('runs', 'show', '--json');
    const { json } = await repo.cli('task', 'open', '2', '--run', shown.run, '--json');
    const { command, ...rest } = json;
    const folder = shown.tasks[1].worktree;
    assert.deepEqual(rest, { run: shown.run, task: '2', agent: 'shell', session: null, folder });
    const { stdout } = await repo.cli('task', 'open', '2');
    assert.ok(stdout.includes(folder) && stdout.includes(command[0]), stdout);
  });

  it('opens a shell in the worktree, whose changes can be accepted (Linux)', async function () {
    if (process.platform !== 'linux') this.skip();
    const terminal = inTerminal(['task', 'open', '2'], repo.options);
    await terminal.shows('so this is a shell');
    terminal.type('echo mine >> 2.txt; false; exit\r');
    assert.equal(await terminal.exit, 0, terminal.text());
    assert.match(terminal.text(), /planloom task accept 2 --run/);
    const { json } = await repo.cli('task', 'accept', '2', '--json');
    assert.deepEqual(statesOf(json), { 1: 'merged', 2: 'merged', 3: 'merged', 4: 'waiting' });
    assert.equal(repo.git('show', `${json.branch}:2.txt`), 'draft\nmine');
  });
});
