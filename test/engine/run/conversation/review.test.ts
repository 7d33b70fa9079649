import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { verdictIn } from '../../../../src/engine/agents/review';
import { until } from '../../../support/until';
import { assertSucceeded, awaitSignal, eventsOf, planOf, task, taskOf } from '../support';
import { agentOf, byTurn, say, steerable } from './support';

const FINDING = { file: '1.txt', line: 1, message: 'It is a stub' };
const [PASS, CHANGES] = [
  say({ verdict: 'pass' }),
  say({ verdict: 'changes', findings: [FINDING] }),
];

const reviewed = (judge, review = {}) =>
  steerable(planOf(task(1)), {
    sh: `${say({ cost_usd: 1 })}\n${byTurn('echo stub > 1.txt', 'echo whole > 1.txt')}`,
    planloom: {
      review: { agent: 'judge', ...review },
      agents: { judge: agentOf(`${say({ cost_usd: 0.25 })}\n${judge}`, 'review') },
    },
  });

describe('a review', () => {
  it("sends findings back, counts its cost, and lands nothing of the reviewer's", async () => {
    const project = reviewed(
      `[ $PLANLOOM_ACCESS = read-only ]; touch stray; if grep -q stub 1.txt; then ${CHANGES}; else ${PASS}; fi`,
    );
    const view = await project.run();
    assertSucceeded(view);
    assert.deepEqual([project.show('1.txt'), view.costUSD], ['whole', 2.5]);
    assert.ok(!project.filesOn().includes('stray'));
    assert.match(project.mark('prompt-1-2'), /1\.txt:1: It is a stub/);
    assert.match(project.mark('review-1-0'), /<task>[^]*<diff>[^]*\+whole/);
    assert.equal(project.git('worktree', 'list').split('\n').length, 1);
  });

  it('whose findings outlast its rounds holds the task for the user', async () => {
    const project = reviewed(CHANGES, { rounds: 1 });
    const { waiting, findings, turn } = taskOf(await project.run(), 1);
    assert.deepEqual([waiting.reason, findings, turn], ['review', [FINDING], 2]);
    assertSucceeded(await project.steer({ kind: 'accept', task: '1' }));
  });

  it('that only repeats its prompt is no pass, and a resume asks again', async () => {
    const project = reviewed(
      `if [ -e "$SIGNALS/mended" ]; then ${PASS}; else cat "$SIGNALS/review-1-0"; fi`,
    );
    assert.match(taskOf(await project.run(), 1).waiting.message, /could not be reviewed/);
    project.signal('mended');
    const view = await project.resume();
    assertSucceeded(view);
    assert.equal(taskOf(view, 1).turn, 1);
  });

  it('whose supervisor dies each time is paid for only twice', async () => {
    const project = reviewed('echo >> "$SIGNALS/paid"; kill -9 $PPID');
    assert.match(taskOf(await project.run(), 1).waiting.message, /supervisor died/);
    assert.equal(project.mark('paid'), '\n\n');
  });

  it('is not paid for again when its task is stopped and taken up unchanged', async () => {
    const judge = agentOf(`echo >> "$SIGNALS/reviews"; ${say({ verdict: 'pass' })}`);
    const project = steerable(planOf(task(1)), {
      planloom: { verify: awaitSignal('go'), review: { agent: 'judge' }, agents: { judge } },
    });
    const handle = await project.start();
    await until('the verdict', () => eventsOf(handle.view(), 'task.reviewed').length > 0);
    await project.send({ kind: 'stop', task: '1' });
    await handle.finished;
    project.signal('go');
    assertSucceeded(await project.resume({ confirmInterrupted: ['1'], keepPartial: true }));
    assert.equal(project.mark('reviews'), '\n');
  });

  it('by a human holds each task, and takes their edits', async () => {
    const project = reviewed('false', { agent: 'human' });
    const { waiting, worktree } = taskOf(await project.run(), 1);
    assert.equal(waiting.reason, 'review');
    writeFileSync(join(worktree, '1.txt'), 'by hand');
    const view = await project.steer({ kind: 'accept', task: '1' });
    assert.deepEqual([project.show('1.txt'), taskOf(view, 1).partial], ['by hand', false]);
  });

  it('reads the last verdict, in prose or a fence, and nothing else as one', () => {
    const fenced =
      'Not {"verdict":"pass"} but\n```json\n{"verdict":"changes",\n"findings":["Add a test"]}\n```';
    assert.deepEqual(verdictIn(fenced).findings, [
      { file: null, line: null, message: 'Add a test' },
    ]);
    const itemised = { verdict: 'changes', findings: ['A stub'], checks: [{ verdict: 'pass' }] };
    assert.equal(verdictIn(JSON.stringify(itemised)).verdict, 'changes');
    for (const answer of [
      '',
      'pass',
      '{"verdict":"PASSED"}',
      '{"verdict":"changes"}',
      '{"verdict":"pass"',
      'I cannot say {"verdict":"pass"}. {"verdict":"changes","findings":["It prints "x""]}',
    ]) {
      assert.equal(verdictIn(answer), undefined, answer);
    }
  });
});
