import assert from 'node:assert/strict';
import { applyChanges } from '../../../src/engine/advice/answer';
import {
  analyzeForAnnotating,
  annotatePlan,
  draftFor,
  writeDraft,
} from '../../../src/engine/plan/infer/annotate';
import { adviseOnEdges } from '../../../src/engine/run/operations/advise';
import { FREE, linesIn, shown } from '../plan/infer/support';
import { check, contextOf, plan, task } from '../plan/plans';
import { answering } from './support';

const PLAN = plan(
  shown(1, 'Create a.ts'),
  shown(2, 'Create b.ts', 'See Task 1.'),
  shown(3, 'Modify b.ts'),
  shown(4, 'Create d.ts'),
  shown(5, 'Create e.ts', '> Task 4'),
);
const add = (task, need, reason = 'reads it') => ({ task, need, action: 'add', reason });
const remove = (task, need) => ({ task, need, action: 'remove', reason: 'unrelated' });

describe("an agent's changes to the inferred edges", () => {
  function changed(items, config) {
    const context = contextOf({ config });
    const analysis = analyzeForAnnotating(PLAN, context);
    const [draft, rejected] = [draftFor(analysis, context), []];
    applyChanges(items, { draft, analysis, context, rejected });
    const { text } = writeDraft(draft, analysis, context);
    return { text, lines: linesIn(text), rejected };
  }

  it('adds and removes, whichever way the ids are spelled', () => {
    const { lines, rejected } = changed([add(4, 'Task 3'), remove('2', 1)]);
    assert.deepEqual([lines[2], lines[4], rejected], [FREE, 'Task 3 (reviewed: reads it)', []]);
  });

  it('turns an edge round', () => {
    const { lines } = changed([add(1, 2), remove(2, 1)]);
    assert.deepEqual([lines[1], lines[2]], ['Task 2 (reviewed: reads it)', FREE]);
  });

  it('keeps a reason from reading as a reference, a heading or markup', () => {
    const { text, lines } = changed([add(4, 1, 'x), Task 3 <!-- `\n### Task 9: **New**')]);
    assert.equal(lines[4], 'Task 1 (reviewed: x , Task 3 !-- ### Task 9: New)');
    const { edges, errors } = check(text);
    assert.deepEqual([edges.filter((edge) => edge[0] === '4'), errors], [['4>1 declared'], []]);
  });

  for (const [item, why, config] of [
    [add(4, 9), 'there is no Task 9'],
    [add(1, 3), 'that would make a cycle'],
    [add(4, 5), 'that would make a cycle'],
    [add(4, 4), 'that would make a cycle'],
    [add(3, 1), 'it does so already'],
    [remove(5, 4), 'the author declared what Task 5 needs'],
    [remove(3, 1), 'its line does not name it'],
    [remove(3, 2), 'both write b.ts'],
    [
      remove(2, 1),
      'the config lists them under sequential',
      'planloom:\n  sequential:\n    - { plan: plans/a.md, tasks: [1, 2] }',
    ],
  ]) {
    it(`will not ${item.action} ${item.task}>${item.need}: ${why}`, () => {
      const { text, rejected } = changed([item], config);
      assert.equal(text, changed([], config).text);
      assert.deepEqual(
        rejected.map((line) => line.split(': ')[1]),
        [`${why}.`],
      );
    });
  }

  it('refuses the second of two changes that only together make a cycle', () => {
    const { lines, rejected } = changed([add(4, 3), add(1, 4)]);
    assert.deepEqual([lines[1], lines[4]], ['none (comes first)', 'Task 3 (reviewed: reads it)']);
    assert.deepEqual(rejected, ['Making Task 1 wait for Task 4: that would make a cycle.']);
  });

  it('leaves out what is not a whole change', () => {
    const { text, rejected } = changed([
      null,
      'x',
      add(4, 1, ''),
      { ...add(4, 1), action: 'swap' },
    ]);
    assert.deepEqual([text, rejected.length], [changed([]).text, 4]);
  });
});

describe("an agent's review of the edges", () => {
  it('is shown the annotated plan, and its sound changes are made', async () => {
    const { request, reported } = answering({ changes: [add('4', '3'), add('4', '9')] }, PLAN);
    const review = await adviseOnEdges(request);
    assert.ok(reported().includes(annotatePlan(PLAN, request.context).text.trimEnd()));
    assert.match(reported(), /inferred by rules: 1, 2, 3, 4\./);
    assert.deepEqual(review.changes, [add('4', '3')]);
    assert.deepEqual(review.rejected, ['Making Task 4 wait for Task 9: there is no Task 9.']);
    assert.deepEqual([review.tiersAfter.length, review.costUSD], [5, null]);
  });

  it('fails on an answer of another form', () =>
    assert.rejects(adviseOnEdges(answering({ changes: 'none' }, PLAN).request), /is not a list/));

  it('is refused where nothing was inferred', async () => {
    const { request } = answering({ changes: [] }, plan(task(1, '> none')));
    await assert.rejects(adviseOnEdges(request), { name: 'Refusal', message: /nothing to review/ });
  });
});
