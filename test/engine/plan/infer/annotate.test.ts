import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Refusal } from '../../../../src/engine/base/refusal';
import { annotatePlan } from '../../../../src/engine/plan/infer/annotate';
import { arbitraryPlan, DISK } from '../arbitrary-plan';
import { contextOf, DONE, plan, task, team } from '../plans';
import { assertSoundlyAnnotated, code, FREE, inferred, shown } from './support';

const FAN = plan(
  shown(1, 'Create src/db.ts'),
  task(2, 'Create src/a.ts', code('ts', "import { db } from './db';")),
  task(3, 'Create src/b.ts', code('ts', "import { db } from './db';")),
);

describe('annotating a plan', () => {
  it('writes a line below each Files list, and gives the tiers before and after', () => {
    const { text, tiersBefore, tiersAfter } = assertSoundlyAnnotated(FAN);
    assert.ok(text.includes('`src/db.ts`\n\n**depends_on:** none (comes first)\n\n```ts'));
    assert.ok(text.includes('`src/b.ts`\n\n**depends_on:** Task 1 (imports `db.ts`)\n\n```ts'));
    assert.deepEqual(tiersBefore, [['1'], ['2'], ['3']]);
    assert.deepEqual(tiersAfter, [['1'], ['2', '3']]);
  });

  for (const [form, save] of Object.entries({
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    'a BOM': (text) => `\uFEFF${text}`,
    'no last line ending': (text) => text.trimEnd(),
    'trailing spaces': (text) => text.replace(/(?<=.)\n/g, '  \n'),
  })) {
    it(`infers the same from a file with ${form}`, () => {
      assertSoundlyAnnotated(save(FAN));
      assert.deepEqual(inferred(save(FAN)), inferred(FAN));
    });
  }

  it('leaves out an edge that the others imply', () => {
    const text = plan(
      shown(1, 'Create a.ts'),
      shown(2, 'Modify a.ts', 'Create b.ts'),
      shown(3, 'Modify b.ts', 'It calls `a.ts`, as built in Task 1.'),
    );
    assert.equal(inferred(text)[3], 'Task 2 (both write `b.ts`)');
  });

  it('never orders two pending tasks through a done one', () => {
    const text = plan(
      shown(1, 'Create a.ts'),
      shown(2, 'Modify a.ts', 'Create b.ts', DONE),
      shown(3, 'Modify b.ts', 'Do this after Task 1.'),
    );
    assert.equal(inferred(text)[3], 'Task 1 (builds on it), Task 2 (both write `b.ts`)');
  });

  it("keeps the author's line, even where the evidence says more", () => {
    const text = plan(shown(1, 'Create a.ts'), shown(2, 'Create b.ts', '> none', 'After Task 1.'));
    assert.deepEqual(inferred(text), { 1: 'none (comes first)', 2: 'none' });
  });

  it('gives way to a declared edge that points down the plan', () => {
    const text = plan(shown(1, 'Modify a.ts', '> Task 2'), shown(2, 'Modify a.ts'));
    assert.deepEqual(inferred(text), { 1: 'Task 2', 2: FREE });
  });

  it('adds nothing to a team, whose workstreams give the order', () => {
    const text = plan(shown(1, 'Create a/x.ts'), team(['api', 'scope: [a/]']));
    assert.deepEqual(annotatePlan(text, contextOf()).edits, []);
  });

  it('keeps a name with parentheses from ending the reason', () => {
    const text = plan(shown(1, 'Create app/(1)x.ts'), shown(2, 'Modify app/(1)x.ts'));
    assert.equal(inferred(text)[2], 'Task 1 (both write `1x.ts`)');
  });

  it("writes a Kiro task's line as a bullet beneath it", () => {
    const text = [
      '# Implementation Plan\n',
      '- [ ] 1. Write the store\n  - Create `src/store.ts`\n  - _Requirements: 1.1_\n',
      '- [ ] 2. Cache reads\n  - Change `src/store.ts`\n  - _Requirements: 1.2_\n',
    ].join('\n');
    assert.match(
      assertSoundlyAnnotated(text).text,
      /2\. Cache reads\n {2}- \*\*depends_on:\*\* Task 1 \(both \w+ `store.ts`\)\n {2}- Change/,
    );
  });

  it("leaves alone the order that Spec Kit's marks give", () => {
    const text =
      '# Tasks: Store\n\n## Phase 1: Core\n\n- [ ] T001 [P] Write src/a.ts\n- [ ] T002 [P] Write src/b.ts\n- [ ] T003 Join them in src/c.ts\n';
    const { edits, tiersAfter } = annotatePlan(text, contextOf());
    assert.deepEqual([edits, tiersAfter], [[], [['T001', 'T002'], ['T003']]]);
  });

  for (const [what, text, message] of [
    ['no tasks', '# Notes\n', /plans\/a\.md:1:1: This plan has no tasks/],
    ['a repeated id', plan(task(1), task(1)), /already a Task 1/],
    [
      'a cycle that only written order hides',
      plan(task(1, 'Create a.ts', 'Modify b.ts'), task(2, 'Create b.ts', 'Modify a.ts')),
      /Annotated, it would have a cycle/,
    ],
  ]) {
    it(`refuses a plan with ${what}`, () => {
      assert.throws(() => annotatePlan(text, contextOf()), { name: 'Refusal', message });
    });
  }

  it('keeps its promises on any plan, or refuses it', () => {
    let changed = 0;
    const property = fc.property(arbitraryPlan, (text) => {
      try {
        if (assertSoundlyAnnotated(text, contextOf({ disk: DISK })).edits.length > 0) changed++;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    });
    fc.assert(property, { seed: 8, numRuns: 400 });
    assert.ok(changed > 100, `only ${changed} plans were annotated`);
  });
});
