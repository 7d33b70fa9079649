import assert from 'node:assert/strict';
import { check, fixed, plan, task } from '../plans';
import { lines } from '../read/reading';

const pairs = (text) =>
  check(text).graph.tasks.flatMap(({ id, landsWith }) =>
    landsWith ? `${id}+${landsWith.id}` : [],
  );
const checksOf = (text) => check(text, { disk: [] }).graph.tasks.map(({ checks }) => checks);

describe("a task's own checks", () => {
  it('are the commands in backticks, and any other text is reported', () => {
    const text = plan(
      task(1, '**check:** `npm test -- cart` (fast)', '- **Check**: ``echo `date` | wc``'),
      task(2, '**Files:**\n- **Check:** `a.ts`', 'Check: `b.ts`', '**check:** none'),
      task(3, '**check:** that `a.ts` loads'),
    );
    assert.deepEqual(checksOf(text), [
      ['npm test -- cart', 'echo `date` | wc'],
      undefined,
      undefined,
    ]);
    assert.deepEqual(check(text).marks, ['unread-check that `a.ts` loads']);
  });

  it("pass from a group to its last task, and keep a JSON string's quotes", () => {
    const group = lines('## Task 1: G', '**check:** `make`', '### Task 1.1: A', '### Task 1.2: B');
    assert.deepEqual(checksOf(group), [undefined, ['make']]);
    const description = 'Do it.\n**check:** `grep "a b" c`';
    const json = JSON.stringify({ tasks: [{ id: 1, title: 'A', description }] });
    assert.deepEqual(checksOf(json), [['grep "a b" c']]);
  });

  it("include GSD's, which then test the worktree and not the checkout", () => {
    const gsd = (...commands) =>
      `<task type="auto">\n<name>A</name>\n<verify>${commands.map((each) => `<automated>${each}</automated>`).join('')}</verify>\n</task>`;
    const text = lines(
      gsd('cd /home/me/app/web &amp;&amp; ls /home/me/apples', '`make`'),
      gsd('MISSING — add the test first'),
    );
    assert.deepEqual(checksOf(text), [['cd ./web && ls /home/me/apples', 'make'], undefined]);
  });
});

describe('a task that lands with a later one', () => {
  const red = (...more) => task('1: Write the failing test', 'Create test/a.test.ts', ...more);
  const code = (id, ...more) => task(id, `Create src/${id}.ts`, ...more);

  it('is declared, which orders the two', () => {
    const text = plan(
      code(1, '> none', '**lands_with:** Task 3'),
      code(2, '> none'),
      code(3, '> none'),
    );
    assert.deepEqual([pairs(text), check(text).edges], [['1+3'], ['3>1 declared']]);
  });

  it('must name a later task that it does not wait for', () => {
    const codes = (...tasks) => check(plan(...tasks)).diagnostics.map((found) => found.code);
    assert.deepEqual(codes(code(1), code(2, '**lands_with:** 1')), ['lands-with-order']);
    assert.deepEqual(codes(code(1, '**lands_with:** Task 9'), code(2)), ['unknown-task']);
    assert.deepEqual(codes(code(1, '> 2', '**lands_with:** 2'), code(2, '> none')), ['cycle']);
  });

  it('is the default for a test that must fail, with the task that makes it pass', () => {
    assert.deepEqual(pairs(plan(red('> none'), code(2, '> none'), code(3, '> 1'))), ['1+3']);
    assert.deepEqual(pairs(plan(red('It must FAIL until Task 3.'), code(2), code(3))), ['1+3']);
    assert.deepEqual(pairs(plan(red(), code(2), code(3, '`a.test.ts` now passes.'))), ['1+3']);
    assert.deepEqual(pairs(plan(red('**lands_with:** none'), code(2))), []);
  });

  it("is the default for Spec Kit's tests, with the last task of their implementation", () => {
    const text = lines(
      ...['## Phase 3: Albums', '### Tests', '> Write these first, and ensure they FAIL.'],
      ...[
        '- [ ] T001 [P] Test listing in tests/test_a.py',
        '- [ ] T002 [P] Test adding in tests/test_b.py',
      ],
      ...['### Implementation', '- [ ] T003 Model in src/a.py', '- [ ] T004 Route in src/b.py'],
      ...['## Phase 4: Polish', '- [ ] T005 Tidy src/c.py'],
    );
    assert.deepEqual(pairs(text), ['T001+T004', 'T002+T004']);
  });

  it('is no default for a task that makes its own test pass, or that only speaks of failing', () => {
    const cycle = [
      '- [ ] Write the failing test',
      'Expected: FAIL',
      '- [ ] Run it',
      'Expected: PASS',
    ];
    for (const first of [
      task(1, 'Create src/a.ts', 'Test test/a.test.ts', ...cycle),
      task(1, 'Create test/a.test.ts', ...cycle),
      task('1: Write a failing test and implement the parser', 'Create src/a.ts'),
      task('1: Fix the failing tests', 'Create test/a.test.ts'),
      task(1, 'Create test/a.test.ts', 'A login with no password must fail.'),
      task(1, 'Create test/a.test.ts', 'The test must fail if the header is dropped.'),
    ])
      assert.deepEqual(pairs(plan(first, code(2))), [], first);
  });
});

describe('a name that refers to nothing', () => {
  it('is marked after **agent:** if it is close to an agent, and not if it is a role', () => {
    const text = (name) => plan(task(1, `**agent:** ${name}`));
    assert.equal(fixed(text('cluade'), 'unknown-agent'), text('claude'));
    for (const name of ['backend-dev', 'coder', 'Human', 'codex'])
      assert.deepEqual(check(text(name)).marks, []);
  });

  it("is marked in Kiro's waves", () => {
    const waves = '{"waves": [{"tasks": ["1"]}, {"tasks": ["2.7"]}]}';
    const text = lines('- [ ] 1. A', '- [ ] 2. B', '```json', waves, '```');
    assert.deepEqual(check(text).marks, ['unread-dependency 2.7']);
  });
});
