import assert from 'node:assert/strict';
import { applyEdits, slice } from '../../../../src/engine/base/text';
import { checkPlan } from '../../../../src/engine/plan/check';
import { annotatePlan } from '../../../../src/engine/plan/infer/annotate';
import { block, contextOf, DONE, plan, task, team } from '../plans';
import { code, linesIn, shown } from './support';

const found = (code, text, options) =>
  checkPlan(text, contextOf(options)).diagnostics.filter((each) => each.code === code);

const IMPORT = code('ts', "import { open } from './db';");

describe('hidden-dependency', () => {
  const hidden = (text) => found('hidden-dependency', text);
  const first = task(1, 'Create src/db.ts', '> none', '- Produces: `openPool()`');
  const beside = (...lines) => plan(first, task(2, 'Create src/api.ts', ...lines));

  // The mark is between the bars.
  for (const [claim, marked] of [
    ['imports db.ts from', code('ts', "import { open } from '|./db|';")],
    ['consumes openPool from', 'Wrap `openPool`.\n\n- Consumes: `|openPool|`'],
    ['mentions db.ts from', 'Call into `|src/db.ts|`.'],
    ['builds on', 'Task 10 comes later. Take the pool from |Task 1|.'],
  ]) {
    it(`marks the words by which a task ${claim} another, and the fix orders them`, () => {
      const text = beside(marked.replaceAll('|', ''));
      const [{ message, span, related, fixes }, ...others] = hidden(text);
      assert.deepEqual(others, []);
      assert.equal(
        message,
        `Task 2 ${claim} Task 1, but would run beside it. Add Task 1 to its depends_on.`,
      );
      assert.equal(applyEdits(text, [{ span, text: `|${slice(text, span)}|` }]), beside(marked));
      assert.equal(slice(text, related[0].span), '### Task 1: Part 1');
      const mended = applyEdits(text, fixes()[0].edits);
      assert.deepEqual([linesIn(mended)[2], hidden(mended)], ['Task 1', []]);
    });
  }

  for (const [when, text] of Object.entries({
    'the order is declared': beside('> Task 1', IMPORT),
    'the order holds through another task': plan(
      first,
      task(2, 'Create a.ts', '> 1'),
      task(3, 'Create src/api.ts', '> 2', IMPORT),
    ),
    'the other task is done': plan(`${first}\n\n${DONE}`, task(2, 'Create src/api.ts', IMPORT)),
    'the file exists already': beside(IMPORT).replace('Create: `src/db', 'Modify: `src/db'),
    'the import is of a namesake': beside(IMPORT).replace('src/api.ts', 'web/api.ts'),
    'a file is named without its folder': beside('See `db.ts`.'),
    'the need is denied': beside('Do not import `src/db.ts`. Nothing from Task 1 is needed.'),
    'only an idea is borrowed': beside('Follow the pattern from Task 1, as in `src/db.ts`.'),
    'a task is named in passing': beside('Task 1 has the background.'),
    'the plan runs solo': `${beside(IMPORT)}\n${block('mode: solo')}`,
    'the plan runs in written order': beside(IMPORT).replace('**depends_on:** none', ''),
    'a cycle must be mended first': plan(
      first,
      task(2, 'Create src/api.ts', IMPORT),
      task(3, '> 4'),
      task(4, '> 3'),
    ),
  })) {
    it(`is silent when ${when}`, () => assert.deepEqual(hidden(text), []));
  }

  it('asks only for the latest of needs that follow one another', () => {
    const text = plan(
      first,
      task(2, 'Create a.ts', '> 1'),
      task(3, 'Create b.ts', 'After Tasks 1-2.'),
    );
    assert.deepEqual(
      hidden(text).map(({ message }) => message.split(',')[0]),
      ['Task 3 builds on Task 2'],
    );
  });

  it('looks across the workstreams of a team', () => {
    const text = plan(
      task(1, 'Create src/db.ts'),
      task(2, 'Create src/api.ts', IMPORT),
      team(['db', 'scope: [src/db.ts]'], ['api', 'scope: [src/api.ts]']),
    );
    const [{ fixes }] = hidden(text);
    assert.deepEqual(hidden(applyEdits(text, fixes()[0].edits)), []);
  });
});

describe('sequential-plan', () => {
  const advice = (text, options) => found('sequential-plan', text, options);
  const fan = [
    shown(1, 'Create src/db.ts'),
    ...[2, 3].map((n) => task(n, `Create src/f${n}.ts`, IMPORT)),
  ];

  it('says what annotating would gain, and its fix annotates', () => {
    const text = plan(...fan);
    const [{ message, span, fixes }] = advice(text);
    assert.equal(
      message,
      'No task has depends_on, so these 3 tasks run one at a time. With inferred depends_on lines they would run in 2 tiers.',
    );
    assert.equal(slice(text, span), '### Task 1: Part 1');
    const mended = applyEdits(text, fixes()[0].edits);
    assert.deepEqual([mended, advice(mended)], [annotatePlan(text, contextOf()).text, []]);
  });

  it('says so when there is nothing to gain', () => {
    assert.match(advice(plan(fan[0], fan[1]))[0].message, /would gain nothing/);
  });

  it('counts only the tasks still to do, and marks the first of them', () => {
    const text = plan(`${fan[0]}\n\n${DONE}`, fan[1], fan[2]);
    const [{ message, span }] = advice(text);
    assert.match(message, /these 2 tasks .* 1 tier\.$/);
    assert.equal(slice(text, span), '### Task 2: Part 2');
  });

  it('counts the order that the config gives', () => {
    const config = 'planloom:\n  sequential:\n    - { plan: plans/a.md, tasks: [2, 3] }';
    assert.match(advice(plan(...fan), { config })[0].message, /would gain nothing/);
  });

  it('offers no fix that would bring out a cycle', () => {
    const text = plan(task(1, 'Create a.ts', 'Modify b.ts'), task(2, 'Create b.ts', 'Modify a.ts'));
    assert.deepEqual(advice(text)[0].fixes(), []);
  });

  for (const [when, text, config] of [
    ['one task is left', plan(fan[0])],
    ['a task is annotated', plan(...fan, task(4, '> none'))],
    ['the plan chooses solo', plan(...fan, block('mode: solo'))],
    ['the config allows one agent', plan(...fan), 'concurrency:\n  maxParallelSubagents: 1'],
  ]) {
    it(`is silent when ${when}`, () => assert.deepEqual(advice(text, { config }), []));
  }
});
