import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startJob } from '../../../src/engine/jobs/launch';
import { stopJob } from '../../../src/engine/jobs/watch';
import { isAlive } from '../../../src/engine/platform/process';
import { scratchFolder } from '../../support/repo';
import { agentWork, ending, jobOf, processIn, run } from './jobs';

const command = [process.execPath, join(__dirname, 'acp-agent.mjs')];
const scripted = (script, { settings, ...more } = {}) =>
  agentWork('mine', {
    prompt: JSON.stringify(script),
    settings: { command, protocol: 'acp', ...settings },
    ...more,
  });
const usd = (amount) => ({ cost: { amount, currency: 'USD' } });
const edit = (path) => ({ kind: 'edit', locations: [{ path }] });
const execute = (command) => ({ kind: 'execute', rawInput: { command } });

/** Each row is a request, and whether it is allowed. */
async function assertAnswers(rows, work, job) {
  const result = await run(scripted({ asks: rows.map(([call]) => call) }, work), job);
  const answers = result.answer.split('\n')[0].split(' ');
  assert.deepEqual(
    rows.map(([call], index) => [call, answers[index]]),
    rows.map(([call, allowed]) => [call, allowed ? 'allow_once' : 'reject_once']),
  );
  return result;
}

describe('an agent that speaks ACP', () => {
  it('is allowed, once each time, what a built-in agent is, and each denial is recorded', async () => {
    const [cwd, checkout] = [scratchFolder('work'), scratchFolder('checkout')];
    symlinkSync(checkout, join(cwd, 'link'), 'junction');
    const { deniedTools, log, report, costUSD } = await assertAnswers(
      [
        [edit('src/new/a.ts'), true],
        [edit(join(cwd, '..a')), true],
        [edit('.vscode/declared.json'), true],
        [edit('.vscode/other.json'), false],
        [edit('.git'), false],
        [edit('../a'), false],
        [edit('link/a'), false],
        [{ kind: 'move', locations: [{ path: 'a' }, { path: join(checkout, 'a') }] }, false],
        [{ kind: 'edit' }, false],
        [{ kind: 'read', locations: [{ path: checkout }] }, true],
        [execute('git commit -m "Explain git push"'), true],
        [execute('npm test && CI=1 git  push'), false],
        [execute(['bash', '-lc', 'git stash pop']), false],
        [{ kind: 'execute', title: 'git push origin' }, false],
        [{ kind: 'fetch' }, true],
        [{ title: 'An MCP tool' }, true],
        [{ kind: 'switch_mode' }, false],
      ],
      { writes: ['.vscode/declared.json'] },
      { cwd },
    );
    assert.deepEqual(deniedTools, ['edit', 'move', 'execute', 'switch_mode']);
    assert.match(log, /^> execute git push origin\nDenied: execute\. A task may not run git push/m);
    assert.deepEqual([report.task_status, costUSD], ['done', null]);
  });

  it('is held to its access and its abilities', async () => {
    const plan = join(scratchFolder('run'), 'plan.md');
    const read = (path) => ({ kind: 'read', locations: [{ path }] });
    await assertAnswers(
      [
        [execute('git add a'), false],
        [execute('git merge-base a b'), true],
        [read(plan), true],
        [read('../a'), false],
        [{ kind: 'fetch' }, false],
        [{ title: 'An MCP tool' }, false],
      ],
      {
        access: 'no-git',
        readable: [plan],
        settings: { abilities: { read: false, web: false, mcp: false } },
      },
    );
    const review = [
      [read('a'), true],
      [edit('a'), false],
      [execute('ls'), false],
    ];
    await assertAnswers(review, { access: 'read-only' });
  });

  it('is judged by what a request would do, whatever kind it claims', async () => {
    // Goose gives every request the kind `other`, and the tool's own arguments.
    const tool = (title, rawInput, kind = 'other') => ({
      kind,
      title: `developer: ${title}`,
      rawInput,
    });
    const write = (path) => tool('write', { path, content: 'x' });
    const view = tool('text editor', { command: 'view', path: 'a' });
    await assertAnswers(
      [
        [tool('shell', { command: 'npm test' }), true],
        [tool('shell', { command: 'git push' }), false],
        [tool('shell', { command: '/usr/bin/git -C "a b" --no-pager push' }), false],
        [tool('shell', { command: 'git stash' }, 'think'), false],
        [write('src/[id]/a.ts'), true],
        [write('docs/a.md'), false],
        [write('../a'), false],
        [tool('write', { path: '../a', content: 'x' }, 'read'), false],
        [tool('text editor', { command: 'str_replace', path: '../a' }), false],
        [tool('remove · list', { path: '../a' }), false],
        [tool('tree · ..', { path: '..' }), true],
      ],
      { access: 'no-git', scope: ['src/[id]/'] },
    );
    await assertAnswers(
      [
        [view, true],
        [tool('tree · src', { path: 'src' }), true],
        [write('a'), false],
        [tool('remove', { path: 'a' }), false],
        [tool('shell', { command: 'ls' }, 'search'), false],
      ],
      { access: 'read-only' },
    );
  });

  it('is asked only for what it says it can do, in a version that Planloom speaks', async () => {
    const resume = { session: { id: 'old' }, message: '{}' };
    const withFlag = (flag, model) =>
      run(scripted({}, { resume, settings: { args: [flag], model } }));
    assert.equal((await withFlag('--resumes')).session.id, 'old');
    const { session, job } = await withFlag('--models', 'large');
    assert.deepEqual(
      [session.id, readFileSync(join(job.cwd, 'chosen'), 'utf8')],
      ['new', 'llm=large'],
    );
    assert.match((await withFlag('--future')).end.message, /speaks version 99 of ACP/);
  });

  it("costs only this turn's part of the session's total, and is held to a cap by it", async () => {
    const turn = (amount, args, job) => {
      const resume = { session: { id: 'old', costUSD: 2 }, message: JSON.stringify(usd(amount)) };
      return run(scripted(usd(7), { resume, settings: { args } }), job);
    };
    const facts = ({ session, costUSD, end }) => [session.id, costUSD, end.kind];
    assert.deepEqual(facts(await turn(3, ['--loads'])), ['old', 1, 'succeeded']);
    // This agent counts from nothing again.
    assert.deepEqual(facts(await turn(0.5, ['--loads'])), ['old', 0.5, 'succeeded']);
    // This one cannot load a session, so it gets the whole prompt.
    const [id, , kind] = facts(await turn(3, [], { capUSD: 6.5 }));
    assert.deepEqual([id, kind], ['new', 'over-cap']);
  });

  it('is not started once its attempt has passed the cap in tokens', async () => {
    const resume = { session: { id: 'old', tokens: 11 }, message: '{}' };
    const { end, answer, costUSD } = await run(
      scripted({}, { resume, settings: { capTokens: 10 } }),
    );
    assert.deepEqual([end, answer, costUSD], [{ kind: 'over-cap', capTokens: 10 }, null, 0]);
  });

  it('fails with the cause, whatever it reported', async () => {
    const failures = [
      [{ stopReason: 'max_turn_requests' }, /did not finish: it went round in a loop/],
      [{ error: { code: -32000, message: 'No.' } }, /is not logged in/],
      [{ error: { code: 429, message: 'Quota resets in 2h.' } }, /reached a usage limit/],
      [{ exit: 3 }, /did not finish: it exited with code 3/],
    ];
    for (const [script, message] of failures) {
      const { end, report } = await run(scripted(script));
      assert.match(end.message, message);
      assert.equal(report, undefined);
    }
    const { end } = await run(scripted({}, { settings: { model: 'any' } }));
    assert.match(end.message, /offers no choice of model/);
  });

  it('is asked to cancel, is ended if it does not, and then has no known cost', async () => {
    const job = jobOf(scripted({ hang: true, ...usd(1) }), { killGraceMs: 3000 });
    await startJob(job);
    const agent = await processIn(job, 'agent');
    await stopJob(job.folder);
    const { end, costUSD, session } = await ending(job);
    assert.deepEqual([end.kind, costUSD, session.id], ['stopped', null, 'new']);
    assert.deepEqual([existsSync(join(job.cwd, 'cancelled')), isAlive(agent)], [true, false]);
  });
});
