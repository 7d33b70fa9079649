import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { attention } from '../../../../src/engine/run/view/attention';
import { timeAtWork } from '../../../../src/engine/run/view/progress';
import { assertSucceeded, awaitSignal, eventsOf, planOf, statesOf, task, taskOf } from '../support';
import { ask, byTurn, say, steerable, untilState } from './support';

const WRITE = 'echo $PLANLOOM_TASK_ID >> $PLANLOOM_TASK_ID.txt';
const MANUAL = '### Task 2: Manual verification\n\n- [ ] Look at the page on a phone\n';

describe('a turn', () => {
  it('that asks waits, holds no slot, and goes on in its worktree with the answer', async () => {
    const first = `echo stub > 1.txt; ${say({ cost_usd: 0.25 })}; ${ask('Left or right?')}`;
    const second = `echo left >> 1.txt; ${say({ cost_usd: 0.5 })}; ${say({ task_status: 'done', notes: 'It pads left', concerns: ['No test'], commit_message: 'feat: pad' })}`;
    const project = steerable(
      planOf(task(1, { needs: 'none' }), task(2, { needs: 'none' }), task(3, { needs: 'Task 1' })),
      {
        sh: `if [ $PLANLOOM_TASK_ID = 1 ]; then ${byTurn(first, second)}; else ${WRITE}; fi`,
        planloom: { verify: 'true', providerRateLimitConcurrency: 1 },
      },
    );
    const halted = await project.run();
    assert.deepEqual(
      [halted.halt.reason, statesOf(halted)],
      ['waiting', { 1: 'waiting', 2: 'merged', 3: 'pending' }],
    );
    assert.deepEqual(taskOf(halted, 1).waiting, {
      reason: 'question',
      message: 'Left or right?',
      until: null,
    });
    assert.match(
      readFileSync(halted.report, 'utf8'),
      /Needs your attention\n\n- Task 1 asks: Left or right/,
    );
    assert.equal(taskOf(await project.resume(), 1).turn, 1);

    const view = await project.steer({ kind: 'tell', task: '1', text: 'Left, please' });
    assertSucceeded(view);
    const { attempt, turn, costUSD, concerns } = taskOf(view, 1);
    assert.deepEqual(
      { attempt, turn, costUSD, concerns },
      { attempt: 1, turn: 2, costUSD: 0.75, concerns: ['No test'] },
    );
    assert.equal(project.show('1.txt'), 'stub\nleft');
    assert.ok(project.subjects().includes('feat: pad'));
    // The list of the other tasks is the one part that is brought up to date.
    const [asked, answered] = ['prompt-1-1', 'prompt-1-2'].map((name) =>
      project.mark(name).replace(/<other-tasks>[^]*<\/other-tasks>\s*/, ''),
    );
    assert.ok(answered.startsWith(asked.trimEnd()));
    assert.match(project.mark('prompt-1-2'), /Left or right\?[^]*Left, please/);
    assert.match(project.mark('prompt-3-1'), /It pads left[^]*this command must pass: true/);
  });

  it('waits on a report that cannot be read, and counts no wait as time at work', async () => {
    const slips = [
      `{"task_status":"question","message":"Left?\nOr right?"}`,
      '{\n  "task_status": "done"\n}',
      '{"task_status":"failed"}',
    ];
    const tasks = slips.map((text, at) =>
      task(at + 1, { needs: 'none', sh: `${WRITE}\ncat <<'END'\n${text}\nEND` }),
    );
    const view = await steerable(planOf(...tasks)).run();
    assert.deepEqual(statesOf(view), { 1: 'waiting', 2: 'waiting', 3: 'waiting' });
    assert.match(taskOf(view, 3).waiting.message, /cannot be read[^]*"failed"/);

    const at = (second) => new Date(second * 1000).toISOString();
    const spans = [
      ['agent', 0, 2],
      ['wait', 2, 100],
      ['agent', 100, 103],
    ].map(([kind, start, end]) => ({ kind, start: at(start), end: at(end) }));
    assert.equal(timeAtWork({ startedAt: at(0), spans, state: 'merged' }), '5.0 s');
  });

  it('is answered while the run is live', async () => {
    const blocked = byTurn(say({ task_status: 'blocked', message: 'No key' }), WRITE);
    const project = steerable(
      planOf(
        task(1, { needs: 'none', sh: blocked }),
        task(2, { needs: 'none', sh: `${awaitSignal('go')}; ${WRITE}` }),
      ),
    );
    const handle = await project.start();
    await untilState(handle, 1, 'waiting');
    assert.equal(await project.send({ kind: 'tell', task: '1', text: 'Use the fake' }), null);
    await untilState(handle, 1, 'merged');
    project.signal('go');
    assertSucceeded(await handle.finished);
  });

  it('gets the plan and its spec files, though they are not committed', async () => {
    const project = steerable(planOf(task(1)), {
      sh: `cat $(grep -o '/[^ ,]*/design.md' "$SIGNALS/prompt-1-1") > 1.txt`,
    });
    project.write({ 'design.md': 'Keep it small' });
    assertSucceeded(await project.run());
    assert.equal(project.show('1.txt'), 'Keep it small');
  });

  it('is asked once for a declared file, and then lands with a concern', async () => {
    const project = steerable(planOf(task(1)), {
      sh: `touch other.txt; ${say({ task_status: 'done' })}`,
    });
    const view = await project.run();
    assertSucceeded(view);
    assert.match(project.mark('prompt-1-2'), /create 1\.txt, which you have not/);
    assert.equal(taskOf(view, 1).turn, 2);
    assert.match(attention(view)[0].text, /did not create 1\.txt/);
  });

  it('may change nothing only in a check, or with a report and no file to write', async () => {
    const bare = (id, name, sh) =>
      `### Task ${id}: ${name}\n\n**depends_on:** none\n\n\`\`\`sh\n${sh}\n\`\`\`\n`;
    const done = say({ task_status: 'done' });
    const plan = planOf(
      bare(1, 'Run the tests', 'true'),
      bare(2, 'Add a cache', done),
      bare(3, 'Add a queue', 'true'),
    );
    const view = await steerable(plan, { planloom: { keepGoing: true } }).run();
    assert.deepEqual(statesOf(view), { 1: 'merged', 2: 'merged', 3: 'failed' });
  });

  it('shares one cap with the turns before it', async () => {
    const project = steerable(
      planOf(task(1, { sh: `${say({ cost_usd: 0.6 })}; ${ask('More?')}` })),
      {
        budgets: { perSubagentUSD: 1 },
      },
    );
    await project.run();
    const more = { kind: 'tell', task: '1', text: 'More' };
    assert.equal(taskOf(await project.steer(more), 1).errorType, 'budget_exceeded');
    await assert.rejects(project.send(more), /has spent its perSubagentUSD/);
  });

  it('stays under that cap after a turn whose cost is unknown', async () => {
    const paid = `${say({ cost_usd: 0.6 })}; ${ask('More?')}`;
    const project = steerable(planOf(task(1)), {
      sh: byTurn(paid, ask('More?'), paid),
      budgets: { perSubagentUSD: 1 },
    });
    await project.run();
    const more = { kind: 'tell', task: '1', text: 'More' };
    assert.equal(taskOf(await project.steer(more), 1).costUSD, null);
    assert.equal(taskOf(await project.steer(more), 1).errorType, 'budget_exceeded');
  });

  it('is not spent when verify fails without the task too', async () => {
    const project = steerable(planOf(task(1)), {
      sh: WRITE,
      planloom: { verify: 'false', retries: 1 },
    });
    const view = await project.run();
    assert.equal(eventsOf(view, 'task.started').length, 1);
    assert.match(taskOf(view, 1).error, /fails on the branch without this task too/);
    assert.match(view.notes.at(-1), /without this task too/);
  });
});

describe('a manual task', () => {
  it('waits once its needs have landed, and is ticked only on a word from the user', async () => {
    const project = steerable(planOf(task(1), MANUAL, task(3)), { sh: WRITE });
    const halted = await project.run();
    assert.deepEqual(statesOf(halted), { 1: 'merged', 2: 'waiting', 3: 'pending' });
    assert.equal(taskOf(halted, 2).waiting.reason, 'manual');
    await assert.rejects(
      project.send({ kind: 'tell', task: '2', text: 'Do it' }),
      /is for a person/,
    );
    assertSucceeded(await project.steer({ kind: 'accept', task: '2' }));
    assert.deepEqual([project.ticks(), project.hasMark('prompt-2-1')], ['xxx', false]);
  });

  it('that is skipped stays unticked, and its dependent is told', async () => {
    const project = steerable(planOf(task(1), MANUAL, task(3)), { sh: WRITE });
    await project.run();
    const view = await project.steer({ kind: 'skip', task: '2' });
    assertSucceeded(view);
    assert.deepEqual([project.ticks(), attention(view)[0].kind], ['x x', 'skipped']);
    assert.match(project.mark('prompt-3-1'), /Task 2, "Manual verification" was skipped/);
  });
});
