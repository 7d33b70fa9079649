import assert from 'node:assert/strict';
import { slice } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { FENCE, lines } from './reading';

const order = (text) =>
  parsePlan(text)
    .tasks.map(({ id, formatNeeds }) => `${id}<${formatNeeds ?? '?'}`)
    .join(' ');
const needs = ({ annotations }) =>
  annotations.flatMap(({ references }) => references.map(({ id }) => id));
const files = (task) => task.files.map(({ action, path }) => `${action} ${path}`);

describe('Spec Kit', () => {
  const text = lines(
    '# Tasks: Albums',
    '## Phase 1: Setup',
    '- [X] T001 Create the layout per plan.md in src/',
    '- [ ] T002 [P] Configure linting in .eslintrc.json',
    '- [~] **T003** [P] Review `src/old.py` and/or /api/albums',
    '',
    '**Checkpoint**: see docs/a.md',
    '- [ ] Builds cleanly',
    '## Phase 2: User Story 1',
    '**Goal**: list albums.',
    '### Tests',
    '- [ ] T004 [P] [US1] Test listing in tests/test_list.py',
    '### Implementation',
    '- [ ] T005 [P] [US1] Create the Album model',
    '  in src/album.py (like src/photo.py)',
    '- [ ] T005a [P] [US1] Add Node.js glue to src/glue.js',
    '  - **depends_on:** T002 (uses `src/lint.js`)',
    '- [ ] T006 [US1] Write src/service.py (depends on T004, T005)',
    '## Parallel example',
    FENCE,
    '- [ ] T099 An example',
    FENCE,
  );
  const { format, tasks } = parsePlan(text);

  it('runs neighbouring [P] tasks together, and all else in order', () => {
    assert.equal(format, 'speckit');
    assert.equal(
      order(text),
      'T001< T002<T001 T003<T001 T004<T002,T003 T005<T004 T005a<T004 T006<T005,T005a',
    );
  });

  it('reads names, ticks, phases and bodies', () => {
    assert.equal(tasks[4].name, 'Create the Album model in src/album.py (like src/photo.py)');
    assert.deepEqual(
      tasks.filter(({ done }) => done).map(({ id }) => id),
      ['T001'],
    );
    assert.equal(tasks[1].phase.value, 'Phase 1: Setup');
    assert.match(slice(text, tasks[4].context[0]), /list albums/);
    assert.doesNotMatch(slice(text, tasks[2].body), /Checkpoint/);
  });

  it('takes files from the text', () => {
    assert.deepEqual(tasks.map(files), [
      ['read plan.md', 'write src/'],
      ['write .eslintrc.json'],
      ['read src/old.py'],
      ['write tests/test_list.py'],
      ['write src/album.py', 'read src/photo.py'],
      ['write src/glue.js'],
      ['write src/service.py'],
    ]);
  });

  it('reads dependencies under a task and in its sentence', () => {
    assert.deepEqual(tasks.slice(-2).map(needs), [['T002'], ['T004', 'T005']]);
  });

  it('reads tasks that are headings', () => {
    const headed = lines(
      '### T001 Start',
      '### T002 [P]: Left',
      '**File**: `a.ts`',
      '### T003 [P] Right',
    );
    assert.equal(order(headed), 'T001< T002<T001 T003<T001');
    const { name, ...task } = parsePlan(headed).tasks[1];
    assert.deepEqual([name, files(task)], ['Left', ['write a.ts']]);
  });
});

describe('Kiro', () => {
  const text = lines(
    '# Implementation Plan',
    '- [x] 1. Set up',
    '  - [x] 1. A step',
    '  - _Requirements: 1.1, 2.3_',
    '- [ ] 2. Models',
    '  - Keep them immutable',
    '  - [-] 2.1 Write `src/user.ts`',
    '  - [ ]* 2.2 Test users',
    '    - _Files: test/user_test.ts_',
    '    **depends_on:** 2.1',
    '- [ ] 3. Checkpoint',
    '- [ ] 4. Pages',
    '- [ ] 4.1 List',
    '- [ ] 4.2 Detail',
  );
  const { format, tasks, groups } = parsePlan(text);

  it('reads sub-tasks, indented or not', () => {
    assert.equal(format, 'kiro');
    assert.deepEqual(
      groups.map(({ id, leaves }) => `${id}: ${leaves}`),
      ['2: 2.1,2.2', '4: 4.1,4.2'],
    );
    assert.deepEqual(tasks.map(({ name, done }) => [name, done]).slice(0, 3), [
      ['Set up', true],
      ['Write src/user.ts', false],
      ['Test users', false],
    ]);
    assert.match(slice(text, tasks[2].context[0]), /Keep them immutable/);
  });

  it('reads files and an added dependency, but no requirement', () => {
    assert.deepEqual(tasks.slice(0, 3).map(files), [
      [],
      ['write src/user.ts'],
      ['write test/user_test.ts'],
    ]);
    assert.deepEqual(tasks.slice(0, 3).map(needs), [[], [], ['2.1']]);
  });

  it('sets no order where the file gives none', () => {
    assert.equal(order(text), '1<? 2.1<? 2.2<? 3<? 4.1<? 4.2<?');
  });

  it('follows waves, and fits in a task that is in none', () => {
    const waves =
      '{"waves": [{"id": 0, "tasks": ["1", "2.1"]}, {"id": 1, "tasks": ["2.2"]}, {"tasks": ["4"]},]}';
    const graph = lines('## Task Dependency Graph', `${FENCE}json`, waves, FENCE);
    assert.equal(order(text + graph), '1< 2.1< 2.2<1,2.1 3<2.2 4.1<3 4.2<3');
  });

  it('follows (P) marks', () => {
    assert.equal(order(text.replace(/4\.\d/g, '$& (P)')), '1< 2.1<1 2.2<2.1 3<2.2 4.1<3 4.2<3');
  });
});

describe('a plan that is a list of tasks', () => {
  it('reads its items as tasks and what is nested as steps', () => {
    const text = lines(
      '- [ ] **Task 1: Types** (AC 1)',
      '  - [x] 1.1 Edit `a.ts`',
      '- [ ] Task 2 - Query',
    );
    const { format, tasks } = parsePlan(text);
    assert.deepEqual(
      [format, ...tasks.map(({ id, name, steps }) => `${id} ${name} ${steps.length}`)],
      ['markdown', '1 Types (AC 1) 2', '2 Query 1'],
    );
  });

  it('yields to task headings', () => {
    const text = lines(
      '- [ ] Task 1: A',
      '- [ ] Task 2: B',
      '## Task 1: A',
      '- [ ] 1. a',
      '- [ ] 2. b',
    );
    assert.deepEqual(
      parsePlan(text).tasks.map(({ steps }) => steps.length),
      [2],
    );
  });
});
