import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quoteCommand } from '../../src/engine/platform/shell';
import { showRun } from '../../src/engine/run/operations/runs';
import { ask, byTurn } from '../engine/run/conversation/support';
import { CLI } from '../support/cli';
import { writeFiles } from '../support/repo';
import { until } from '../support/until';
import {
  assertExit,
  inTerminal,
  meet,
  noProcessLeft,
  planOf,
  project,
  statesOf,
  task,
} from './support';

const PLANLOOM = quoteCommand([process.execPath, CLI]);
const QUESTION = 'Left or $(touch pwned) `touch pwned`; touch pwned?';
const asking = task(1, { needs: 'none', sh: byTurn(ask(QUESTION), 'echo left > 1.txt') });
const held = (id, until = 'go') =>
  task(id, { needs: 'none', sh: `${meet(until)}\necho ${id} > ${id}.txt` });

/** It fails after it has recorded its event, which must change nothing. */
const NOTIFYING = `planloom:
  agent: shell
  notify: 'cat > "$SIGNALS/$PLANLOOM_EVENT.json"; echo "$PLANLOOM_EVENT $PLANLOOM_MESSAGE" >> "$SIGNALS/notified"; exit 7'
`;
const signal = (repo, name) => readFileSync(join(repo.signals, name), 'utf8');

describe('a run without a terminal (Linux)', () => {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });

  let terminal;
  afterEach(() => terminal?.hangUp());

  it('is proposed, detached, waited for and answered beside another run, and notifies once for each event', async () => {
    const repo = project(planOf(asking), {
      'guardrail.config.yaml': NOTIFYING,
      'other.md': planOf(held(2)),
    });
    const before = repo.traces();
    const dry = await repo.cli('run', 'plan.md', '--dry-run', '--yes', '--json');
    assertExit(dry, 0);
    assert.deepEqual([dry.json.branch, dry.json.tiers], ['feature/plan', [['1']]]);
    assertExit(await repo.cli('run', 'plan.md', '--detach'), 2);
    assert.deepEqual(repo.traces(), before);

    const { run, status } = (await repo.cli('run', 'plan.md', '--yes', '--detach', '--json')).json;
    assert.equal(status, 'running');
    const waiting = await repo.cli('runs', 'wait', '--json');
    assertExit(waiting, 1);
    assert.equal(waiting.json.tasks[0].waiting.message, QUESTION);
    await noProcessLeft(repo.signals);

    const other = (await repo.cli('run', 'other.md', '--yes', '--detach', '--json')).json;
    assertExit(await repo.cli('task', 'tell', '1', 'Left', '--run', run, '--detach'), 0);
    assertExit(await repo.cli('runs', 'wait', run), 0);
    const timedOut = await repo.cli('runs', 'wait', other.run, '--timeout', '0', '--json');
    assert.deepEqual([timedOut.code, timedOut.json.status], [3, 'running']);
    writeFiles(repo.signals, { go: '' });
    await noProcessLeft(repo.signals);

    assert.deepEqual(signal(repo, 'notified').trim().split('\n'), [
      `waiting A plan: Task 1 asks: ${QUESTION}`,
      `halted A plan: The run halted. ${JSON.parse(signal(repo, 'halted.json')).halt.message}`,
      'succeeded A plan: The run succeeded. Its work is on feature/plan.',
      'succeeded A plan: The run succeeded. Its work is on feature/other.',
    ]);
    assert.equal(JSON.parse(signal(repo, 'waiting.json')).run, run);
    assert.ok(!existsSync(repo.path('pwned')));
    assert.match(
      readFileSync(join(other.folder, 'notify.log'), 'utf8'),
      /succeeded: .*exit code 7/,
    );
  });

  it('shows progress under an open question, outlives its terminal, and is answered from `runs watch`', async () => {
    const sh = byTurn(ask(QUESTION), `${meet('seen')}\necho left > 1.txt`);
    const repo = project(planOf(task(1, { needs: 'none', sh }), held(2, 'first'), held(3)), {
      'guardrail.config.yaml': NOTIFYING,
    });
    terminal = inTerminal(['run', 'plan.md', '--yes'], repo.options);
    await terminal.shows('Enter leaves it for later');
    assert.ok(terminal.raw().includes('\x07'));
    terminal.type('Le');
    writeFiles(repo.signals, { first: '' });
    await terminal.shows('Task 2 landed');
    await terminal.shows('> Le');
    await repo.started('3');

    const lease = () => JSON.parse(readFileSync(repo.path('.claude/run-state/repo.lock'), 'utf8'));
    const { pid } = lease();
    terminal.hangUp();
    await until('the background process to take over', async () => {
      assert.equal((await showRun(repo.root)).status, 'running');
      return lease().pid !== pid;
    });
    assert.match((await repo.cli('runs', 'show')).stdout, /running[^]*planloom task tell 1/);

    terminal = inTerminal(['runs', 'watch'], repo.options);
    await terminal.shows('Enter leaves it for later');
    terminal.type('Left\r');
    await until('the answer to start a turn', async () => {
      return (await showRun(repo.root)).tasks[0].state === 'running';
    });
    assert.ok(!(await repo.cli('runs', 'show')).stdout.includes(QUESTION));
    writeFiles(repo.signals, { seen: '' });
    await terminal.shows('2 of 3 landed');
    terminal.type('\x03');
    assert.equal(await terminal.exit, 0, terminal.text());
    writeFiles(repo.signals, { go: '' });
    await noProcessLeft(repo.signals);
    const view = await showRun(repo.root);
    assert.deepEqual([view.status, view.tasks[2].turn], ['succeeded', 1]);
    assert.deepEqual(signal(repo, 'notified').match(/^\w+/gm), ['waiting', 'succeeded']);
  });

  it("refuses the commands of a run's own job, even with its variables removed", async () => {
    const attempts = ['task skip 2', 'runs cancel', 'run plan.md --yes --alongside'].map(
      (command, at) =>
        `${at ? '' : 'env -i PATH="$PATH" HOME="$HOME" '}${PLANLOOM} ${command} 2>> "$SIGNALS/refusals" || true`,
    );
    const repo = project(
      planOf(task(1, { sh: `${attempts.join('\n')}\necho 1 > 1.txt` }), task(2)),
    );
    const { json } = await repo.cli('run', 'plan.md', '--yes', '--json');
    assert.deepEqual(statesOf(json), { 1: 'merged', 2: 'merged' });
    assert.equal(signal(repo, 'refusals').match(/\[own-job\]/g).length, 3);
  });
});
