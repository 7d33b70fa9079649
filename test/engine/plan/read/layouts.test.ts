import assert from 'node:assert/strict';
import { slice } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { check, fixed } from '../plans';
import { FENCE, filesIn, idsOf, lines } from './reading';

const needsOf = (text) =>
  parsePlan(text)
    .tasks.at(-1)
    .annotations.map(({ references }) => references.map(({ id }) => id).join(' '));
const after = (ids, ...body) => lines(...ids.map((id) => `### Task ${id}: Part`), ...body);

describe('dependencies laid out in other ways', () => {
  for (const [body, expected] of [
    [['**Dependencies:** Tasks 1, 2 ✅'], ['1 2']],
    [['**Dependencies:** 1 ✅, 2 ✅'], ['1 2']],
    [['**Depends on:** Tasks 1 and 2 must be merged'], ['1 2']],
    [['**Depends on:** Task 1, 3 new tables'], ['1']],
    [['**depends_on:** Task 1: Parse blocks, Task 2: Render'], ['1 2']],
    [['**depends_on:** Task 1 before merging and Task 2'], ['1 2']],
    [['#### Dependencies', '- Task 1', '- Task 2 (its types)'], ['1 2']],
    [['#### Dependencies', '- **Blocked by:** Task 1', '- **Blocks:** Task 2'], ['1']],
    [['#### Dependencies', '- zod 3', '- react'], []],
    [['**Dependencies**', '', 'None.'], ['']],
    [['**Dependencies:**', 'Task 1, Task 2'], ['1 2']],
    [['**Dependencies:**', 'Install 2 packages.'], []],
    [['| **Depends on** | Task 2 |', '| **Size** | 1 |'], ['2']],
  ]) {
    it(body.join(' ⏎ '), () => assert.deepEqual(needsOf(after([1, 2, 3], ...body)), expected));
  }

  it('takes 1.x for the tasks numbered under 1', () => {
    const text = after([1.1, 1.2, 11.1, 2.1], '**Blocked by:** Tasks 1.x');
    assert.deepEqual(needsOf(text), ['1.1 1.2']);
  });

  it('reads ids with a word in front', () => {
    const text = after(['SETUP-1', 'UI-FORM-2', 'SETUP-3'], '**Depends on:** SETUP-1, UI-FORM-2');
    assert.deepEqual(needsOf(text), ['SETUP-1 UI-FORM-2']);
  });

  it('reads Chinese numerals as ids, but not as the start of a word', () => {
    const text = lines(
      '## 任务一览',
      '## 任务一：建表',
      '## 任务二：查询',
      '**依赖**：任务一完成后',
    );
    assert.deepEqual([idsOf(text), needsOf(text)], [['一', '二'], ['一']]);
    assert.deepEqual(idsOf(after(['1_1', '1_2'])), ['1_1', '1_2']);
  });

  it("reads a Spec Kit task's dependencies however they are tagged on", () => {
    for (const tag of [' [dep: T001]', ' — **Depends**: T001; soon', '\n  - depends on T001'])
      assert.deepEqual(needsOf(`- [ ] T001 Start\n- [ ] T002 Go on${tag}`), ['T001'], tag);
  });

  it('does not look for the tasks of other files in a file that is one task', () => {
    assert.deepEqual(check(lines('# Task 12: Cache', '**Depends on:** Task 11')).marks, []);
    assert.deepEqual(check(lines('# Task 12: Cache', '**depends_on:** Task 11')).marks, [
      'unknown-task Task 11',
    ]);
  });
});

describe('files laid out in other ways', () => {
  it('reads a fence of paths under the label, and annotates below it', () => {
    const list = lines('**Files to create:**', FENCE, 'src/a.ts', 'src/b.ts  # the rest', FENCE);
    assert.deepEqual(filesIn(list), ['create src/a.ts', 'create src/b.ts']);
    const text = lines('### Task 1: A', list, '### Task 2: B', list);
    assert.ok(fixed(text, 'file-overlap').includes(`${FENCE}\n\n**depends_on:** Task 1`));
  });

  it('takes neither a drawn tree nor code for a list', () => {
    assert.deepEqual(filesIn(lines('**Files:**', FENCE, 'src/', '└── a.ts', FENCE)), []);
    assert.deepEqual(filesIn(lines('**Files:**', `${FENCE}sh`, './build.sh', FENCE)), []);
  });

  it('reads a label with a count', () => {
    assert.deepEqual(filesIn('**Files (1):**\n\n- `a.ts`'), ['write a.ts']);
  });

  it('takes neither a phrase with a slash nor a numbered step for a path', () => {
    assert.deepEqual(filesIn('**Files:**\n- Input/output helpers\n- src/io'), ['write src/io']);
    assert.deepEqual(filesIn('**Files:** `a.ts`\n1. Tests:\n   - `addsUp`'), ['write a.ts']);
  });

  it('reads a row of a two-column table', () => {
    assert.deepEqual(filesIn('| **Files** | `a.ts`, `b.ts` |'), ['write a.ts', 'write b.ts']);
  });

  it('passes over the files that a summary is to mention', () => {
    const bullets = lines('- Commits made', '- Files modified: `a.ts`');
    assert.deepEqual(filesIn(`Write a note that lists:\n${bullets}`), []);
    assert.deepEqual(filesIn(bullets), ['modify a.ts']);
  });

  it('takes a name and its full path for one file', () => {
    const paths = (text) => parsePlan(`- [ ] T001 ${text}`).tasks[0].files.map(({ path }) => path);
    assert.deepEqual(paths('Create cart.py in src/cart.py'), ['src/cart.py']);
    assert.deepEqual(paths('Update README.md and web/README.md'), ['README.md', 'web/README.md']);
  });
});

describe('tasks laid out in other ways', () => {
  it('reads bold lines as tasks where there are no others', () => {
    const { isPlan, tasks } = parsePlan(
      lines(
        ...['# Plan', '- **Task 1:** in brief', '## Details'],
        ...['**Task 1: Store**', '- [x] Create `src/store.ts`', ''],
        ...['**Task 2:** Page', '', '**Depends on:** Task 1', '- [ ] Draw it'],
      ),
    );
    assert.deepEqual(
      [
        isPlan,
        tasks.map(({ id, name, done, annotations }) => [id, name, done, annotations.length]),
      ],
      [
        true,
        [
          ['1', 'Store', true, 0],
          ['2', 'Page', false, 1],
        ],
      ],
    );
    assert.deepEqual(idsOf(lines('* **Task 1: A**', '  * Do it', '* **Task 2: B**')), ['1', '2']);
    assert.deepEqual(idsOf(lines('### Task 1: A', '**Task 2: only a remark**')), ['1']);
  });

  it("annotates a list's task inside its item, after its whole sentence", () => {
    const item = (id) => `- [ ] Task ${id}: Change the totals\n  in src/cart.ts`;
    assert.equal(
      fixed(lines(item(1), item(2), '  - [ ] Test it'), 'file-overlap'),
      lines(item(1), item(2), '  - **depends_on:** Task 1', '  - [ ] Test it'),
    );
  });

  it('gives an amendment to the task that it names', () => {
    const amendment = lines('### Task 1: be strict', 'Reject tabs.', '#### Why', 'They hide.');
    const text = after([1, 2], '## Amendments after review', `${amendment}### Task 3: New`);
    const { tasks } = parsePlan(text);
    const told = ({ context }) => context.map((span) => slice(text, span)).join('');
    assert.deepEqual(idsOf(text), ['1', '2', '3']);
    assert.deepEqual(tasks.slice(0, 2).map(told), [amendment, '']);
  });

  it('warns of a heading that looks like a task and has no single id', () => {
    const marks = (title) => check(after([1, 2], `### ${title}`)).marks;
    for (const title of ['Task: Ship it', 'Task Final: Ship it', 'Tasks 3-4: Ship it'])
      assert.deepEqual(marks(title), [`unread-task ### ${title}`]);
    for (const title of [
      'Tasks 1-2: Set-up',
      'Task status: fine',
      'Task dependencies: none',
      'Tasks',
    ])
      assert.deepEqual(marks(title), []);
  });

  it('names colour codes and UTF-16 as causes', () => {
    const coloured = '\u001b[1m### Task 2: B\u001b[0m';
    assert.deepEqual(check(after([1], coloured)).marks, [`unread-task ${coloured}`]);
    const { errors } = check(Buffer.from(after([1]), 'utf16le').toString());
    assert.match(errors.join(), /Save the plan as UTF-8/);
  });

  it('still reports an id that a later phase uses again', () => {
    const text = after([1], '## Phase 2: Refinements', '### Task 1: Polish');
    assert.deepEqual(check(text).marks, ['duplicate-task 1']);
  });

  it('runs a Kiro task whose sub-tasks only test it, before them', () => {
    const tasks = lines(
      ...['- [ ] 1. Set up', '- [ ] 2. Build the cart', '  - Add totals'],
      ...[
        '- [ ]* 2.1 Write property test for totals',
        '- [ ] 3. Build the till',
        '  - In two parts',
      ],
      ...['- [ ] 3.1 Add the drawer', '- [ ] 3.2 Write unit tests'],
    );
    assert.deepEqual(idsOf(tasks), ['1', '2', '2.1', '3.1', '3.2']);
    const waves = '{"waves": [{"tasks": ["2.1"]}, {"tasks": ["1", "3"]}]}';
    const { tiers } = check(lines(tasks, `${FENCE}json`, waves, FENCE)).graph;
    assert.deepEqual(tiers.slice(0, 2), [['2'], ['2.1']]);
  });
});
