import assert from 'node:assert/strict';
import { applyEdits } from '../../../../src/engine/base/text';
import { checkPlan } from '../../../../src/engine/plan/check';
import { parseConfig } from '../../../../src/engine/plan/config/parse-config';
import { looksLikePlan } from '../../../../src/engine/plan/detect';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { tickSteps } from '../../../../src/engine/plan/tick';
import { check, contextOf, plan, task, team } from '../plans';
import { FENCE, filesIn, idsOf, lines } from './reading';

const codesAt = (planPath, text) =>
  checkPlan(text, { ...contextOf(), planPath }).diagnostics.flatMap(({ code, severity }) =>
    severity === 'information' ? [] : code,
  );
const namesIn = (...text) => parsePlan(lines(...text)).tasks.map(({ name }) => name);
const PROSE = Array.from({ length: 8 }, (_, at) => `Paragraph ${at}.`);

describe('a document that is not a list of tasks', () => {
  for (const [kind, ...text] of [
    [
      'shell comments',
      'To deploy:',
      '# Notes',
      '',
      '# 1. Build it',
      'make',
      '',
      '  # 2. Copy it',
      '  # 3. Restart',
    ],
    ['chapters', '# Plan', '## 1. Storage', '## 2. Caching', '## 3. Monitoring'],
    ['a stray box', '# Plan', ...PROSE, '## Ideas', '- [ ] Sync'],
    ["a user's flow", '# Plan', '## Checkout flow', '### Step 1: Cart', '### Step 2: Payment'],
    ['notes on stages', '# Plan', '## Stage 1 completion notes', '## Stage 2 completion notes'],
    ['options', '# Plan', '## Approach', '### Option 1: Poll', '### Option 2: Push'],
    ['principles', '# Plan', '## Guiding principles', '- [ ] Keep it small', '- [ ] Test first'],
  ]) {
    it(`gives no task for ${kind}, and offers to draft a plan`, () =>
      assert.match(
        check(lines(...text)).errors.join(),
        /no tasks.*planloom plan --from plans\/a\.md/,
      ));
  }

  it("points from Spec Kit's plan.md to tasks.md", () => {
    const text = lines(
      '# Implementation Plan',
      '## Technical Context',
      '## Constitution Check',
      '- [ ] N/A',
      '## Phase 0: Research',
      '## Phase 1: Design',
    );
    assert.match(check(text).errors.join(), /Run the tasks\.md beside it/);
    assert.equal(looksLikePlan(text, 'specs/001-a/plan.md'), false);
  });

  it('names the fence around a pasted file', () =>
    assert.match(check(lines(`${FENCE}json`, '{"tasks": []}', FENCE)).errors.join(), /fence/));

  it('is called a guess where its name, its title or its shape casts doubt', () => {
    const steps = ['## Step 1: Read', 'One.', '## Step 2: Write', 'Two.'];
    for (const [path, ...text] of [
      ['skills/planning/SKILL.md', '# Write a plan', ...steps],
      ['README.md', '# Tasks app', '## Roadmap', '- [ ] 1. Sync', '- [ ] 2. Share'],
      ['docs/plans/search.md', '# Search design', ...steps],
      ['docs/plans/search-design.md', '# Search', ...steps],
      ['plan.md', '# Plan', ...PROSE, '## Ideas', '- [ ] Sync', '- [ ] Share'],
      ['plan.md', '# Plan', ...PROSE, '## Step 1: Cart', '## Step 2: Payment'],
    ])
      assert.deepEqual(codesAt(path, lines(...text)), ['guessed-tasks'], path);
    assert.deepEqual(codesAt('docs/plans/search.md', lines('# Search', ...steps)), []);
  });

  it('is not suspected for a word in its title', () => {
    for (const title of [
      'Export the dataset',
      'Course catalogue',
      'Check license keys',
      'Generate a changelog',
    ]) {
      assert.ok(looksLikePlan(lines(`# ${title}`, '## Task 1: A')), title);
      assert.ok(looksLikePlan(lines(`# Plan: ${title}`, '## Step 1: A', '## Step 2: B')), title);
    }
  });
});

describe('ordinary shapes of a plan', () => {
  it('reads steps under "Steps", ids with a dash, and numbered orders', () => {
    assert.deepEqual(idsOf(lines('## Steps', '### Step 1: A', '### Step 2: B', '### Fix a typo')), [
      '1',
      '2',
    ]);
    assert.deepEqual(idsOf(lines('## Phase 1: P', '### 1-1. A', '### 1-2. B')), ['1-1', '1-2']);
    assert.deepEqual(idsOf(lines('## 1. Add the table', '## 2. Routes', '**File:** `a.ts`')), [
      '1',
      '2',
    ]);
  });

  it('warns of a numbered list of work beside a checklist', () =>
    assert.deepEqual(
      check(lines('## Done', '- [x] A', '- [x] B', '## Next', '1. C', '2. D')).marks,
      ['unread-task 1. C'],
    ));

  it('runs a part of a checklist that has no boxes, and warns of a done phase with open ones', () => {
    const parts = lines('### 1.1 A', '- [ ] a', '### 1.2 B', '- Add b', '### 1.3 C', '- [ ] c');
    assert.deepEqual(idsOf(parts), ['1.1', '1.2', '1.3']);
    assert.deepEqual(
      codesAt('plan.md', lines('## Phase 1 [x]', '- [ ] a', '## Phase 2', '- [ ] b')),
      ['guessed-tasks'],
    );
  });

  it("reads Conductor's tasks, and gives its verification to a person", () => {
    const text = lines(
      '## Phase 1: P',
      ...PROSE,
      '- [~] Task: Add it',
      '    - [ ] Test it',
      "- [ ] Task: Conductor - User Manual Verification 'P'",
      '## Phase 2: Q',
      ...PROSE,
      '- [x] Task 3: Ship',
    );
    assert.deepEqual(
      check(text).graph.tasks.map(({ name, manual, done }) => [name.slice(0, 9), manual, done]),
      [
        ['Add it', undefined, false],
        ['Conductor', true, false],
        ['Ship', undefined, true],
      ],
    );
  });

  it("runs Ralph's stories by priority, and marks them as passing", () => {
    const story = (id, priority, passes = false) => ({
      id,
      title: id,
      description: 'Do it.',
      priority,
      passes,
    });
    const text = JSON.stringify({
      project: 'P',
      userStories: [story('A', '3'), story('B', 1, true), story('C', 2)],
    });
    const { edges, graph, marks } = check(text);
    assert.deepEqual(
      [edges, graph.tasks.map(({ done }) => done), marks],
      [['A>C declared'], [false, true, false], []],
    );
    assert.deepEqual(check(text.replace('userStories', 'stories')).edges, edges);
    assert.deepEqual(
      JSON.parse(tickSteps(text, ['C'])).userStories.map(({ passes }) => passes),
      [false, true, true],
    );
  });

  it("reads GSD's other forms of task", () => {
    assert.deepEqual(
      namesIn(
        '<task id="1">',
        '<title>A</title>',
        '</task>',
        '<task id="2" title="B">',
        '<action>Do it</action>',
        '</task>',
        '<task id="3">',
        '## Task 3: C',
        '</task>',
      ),
      ['A', 'B', 'C'],
    );
    assert.deepEqual(
      namesIn('<feature>', '<name>D</name>', '<behavior>Adds</behavior>', '</feature>'),
      ['D'],
    );
    const files =
      '<task>\n<action>Edit `a.ts`</action>\n</task>\n<task>\n<files>\n<file>b.ts</file>\n</files>\n</task>';
    assert.deepEqual(
      check(files).graph.tasks.map(({ writes }) => writes),
      [['a.ts'], ['b.ts']],
    );
  });

  it('takes a Kiro line that is written twice for one', () =>
    assert.deepEqual(
      check(lines('- [x] 1. Cart', '- [ ] 1. Cart', '  - [ ] 1.1 Totals')).errors,
      [],
    ));
});

describe('the path that a plan means', () => {
  const inProse = (text) =>
    parsePlan(`- [ ] T001 ${text}`).tasks[0].files.map(({ action, path }) => `${action} ${path}`);

  it('includes the folder above it in a tree, or before it in a sentence', () => {
    const tree = lines(
      '**Files:**',
      FENCE,
      'lib/',
      '  a.ts  # first',
      '  ui/',
      '    b.ts',
      'docs/',
      FENCE,
    );
    assert.deepEqual(filesIn(tree), ['write lib/a.ts', 'write lib/ui/b.ts', 'write docs/']);
    assert.deepEqual(inProse('Create `web/` with an `index.ts`'), [
      'write web/',
      'write web/index.ts',
    ]);
    assert.deepEqual(inProse('Create `web/` and edit `vite.config.ts`'), [
      'write web/',
      'write vite.config.ts',
    ]);
  });

  it("is a link's address, where its text is only the file's name", () =>
    assert.deepEqual(inProse('Edit [a.ts](src/x/a.ts#L3) and [a.ts](file:///home/me/app/y/a.ts)'), [
      'write src/x/a.ts',
      'write /home/me/app/y/a.ts',
    ]));

  it('is only read where the code loads it', () => {
    assert.deepEqual(inProse('Load the port from `.env` in `a.py`'), ['read .env', 'write a.py']);
    assert.deepEqual(inProse('Remove the port from `.env`'), ['write .env']);
  });
});

describe('errors in YAML', () => {
  const tasks = [task(1, 'Create a/x.ts'), task(2, 'Create b/x.ts')];
  const codesOf = (...workstreams) =>
    check(plan(...tasks, team(...workstreams))).diagnostics.map(({ code }) => code);

  it('are all shown for an Execution Mode block, but none that only follows from another', () => {
    assert.deepEqual(
      codesOf(
        ['a', 'scope: [a/]', 'isolation: tree'],
        ['b', 'scope: [b/, a/y.ts]', 'blocked_by: [c]'],
      ),
      ['mode-schema', 'scope-overlap', 'unknown-workstream'],
    );
    assert.deepEqual(codesOf(['a', 'scope: [a/]', 'tasks: [7]'], ['b', 'scpoe: [b/]']), [
      'unknown-task',
      'mode-schema',
      'mode-schema',
    ]);
  });

  it('are in plain words', () => {
    for (const [text, words] of [
      ['planloom:\n  verify: echo a: b', /put it in quotes/],
      ['planloom:\n  verify: "make\n', /closing quote is missing/],
      ['a: [1, 2\nb: 3', /closing \] is missing/],
      ['a: 1\nverify\nb: 2', /not a "key: value" pair/],
      ['a:\n    b: 1\n  c: 2', /not indented like/],
      ['a: @b', /Put the value in quotes/],
    ])
      assert.match(parseConfig(text).diagnostics[0].message, words);
  });
});

describe('a quick fix', () => {
  it('never makes a cycle, even where it would only uncover or enlarge one', () => {
    const edgesOnCycles = (text) =>
      check(text).diagnostics.reduce((sum, { cycleSize = 0 }) => sum + cycleSize, 0);
    for (const text of [
      plan(
        task(1, 'Create a/x.ts'),
        task(2, 'Create b/x.ts'),
        team(['a', 'scope: [a/]', 'blocks: [b]'], ['b', 'scope: [b/]', 'block: [a]']),
      ),
      plan(task(1, '> 2'), task(2, '> 1'), task(2, '> none')),
      plan(task(1, '> 2, 33'), task(2, '> 1, 3'), task(3, '> 2')),
    ]) {
      const fixes = check(text).diagnostics.flatMap((found) => found.fixes());
      for (const { title, edits } of fixes)
        assert.ok(edgesOnCycles(applyEdits(text, edits)) <= edgesOnCycles(text), title);
      assert.ok(check(text).errors.length > 0);
    }
  });
});
