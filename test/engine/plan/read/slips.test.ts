import assert from 'node:assert/strict';
import { applyEdits, slice } from '../../../../src/engine/base/text';
import { checkPlan } from '../../../../src/engine/plan/check';
import { parseConfig } from '../../../../src/engine/plan/config/parse-config';
import { lostOrders } from '../../../../src/engine/plan/disk/config-file';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { scratchFolder, writeFiles } from '../../../support/repo';
import { check, contextOf, fixed, plan, task } from '../plans';
import { filesIn, idsOf, lines } from './reading';

const own = (id, ...more) => task(id, `Create ${id}.ts`, ...more);
const found = (text, code) =>
  checkPlan(text, contextOf()).diagnostics.filter((each) => each.code === code);

describe('a line that nearly declares a dependency', () => {
  const third = (line) => plan(own(1), own(2), own(3, line));
  const needs = (text) =>
    parsePlan(text).tasks[2].annotations.flatMap(({ references }) =>
      references.map(({ id }) => id),
    );

  for (const line of [
    '**depend_on:** Task 1',
    '**depends_on** Task 1',
    'depends_on = 1',
    '- Dependancies: Task 1',
    '**After:** Task 1',
    'Depends on Task 1.',
  ]) {
    it(`is reported and mended: ${line}`, () => {
      assert.deepEqual(check(third(line)).marks.slice(0, 1), [`unread-dependency ${line}`]);
      assert.deepEqual(needs(fixed(third(line), 'unread-dependency')), ['1']);
    });
  }

  it('names a task that the line mentions to no effect, but none in a remark', () => {
    for (const joint of [' as well as', '.', ' |', ' ->']) {
      const text = third(`> Task 1${joint} Task 2`);
      assert.deepEqual(check(text).marks, ['unread-dependency Task 2'], joint);
      assert.deepEqual(needs(fixed(text, 'unread-dependency')), ['1', '2']);
    }
    for (const remark of ['(like Task 2)', '— as Task 2 does', 'but not Task 2'])
      assert.deepEqual(check(third(`> Task 1 ${remark}`)).marks, [], remark);
  });

  it('is no sentence', () => {
    for (const line of ['After Task 1, look again.', 'Requires 2 tables.', 'Defends Task 1.'])
      assert.deepEqual(check(third(line)).marks, []);
  });

  it('loses no task to a missing comma or a "none"', () => {
    assert.deepEqual(needs(third('> Task 1 Task 2')), ['1', '2']);
    assert.deepEqual(needs(third('> Task 1 (types) Task 2 (data)')), ['1', '2']);
    assert.deepEqual(needs(third('Depends on: none, Task 1')), ['1']);
    assert.deepEqual(check(third('> none, Task 1')).marks, ['unknown-task none']);
  });
});

describe('a plan in which few tasks declare anything', () => {
  const prose = '**Depends on:** Task 1';

  it('keeps its written order for one line of prose, and offers to annotate', () => {
    const text = plan(own(1), own(2, prose), own(3), own(4));
    assert.deepEqual(check(text).graph.tiers, [['1'], ['2'], ['3'], ['4']]);
    assert.equal(found(text, 'sequential-plan')[0].fixes().length, 1);
  });

  it('follows prose that covers most tasks, and keeps the rest in their place', () => {
    const text = plan(own(1), own(2, prose), own(3, prose), own(4));
    assert.deepEqual(check(text).graph.tiers, [['1'], ['2', '3'], ['4']]);
    assert.equal(found(text, 'sequential-plan')[0].fixes().length, 1);
  });

  it('warns where one depends_on sets most of it loose', () => {
    const text = plan(own(1), own(2, '> Task 1'), own(3), own(4));
    assert.deepEqual(check(text).graph.tiers, [['1', '3', '4'], ['2']]);
    const [fix] = found(text, 'mostly-unannotated')[0].fixes();
    assert.deepEqual(found(applyEdits(text, fix.edits), 'mostly-unannotated'), []);
  });
});

describe('work that no task would carry out', () => {
  for (const [kind, text] of [
    ['boxes after the tasks', lines('## Task 1: A', '## Clean up', '- [ ] Drop the flag')],
    ["a group's own boxes", lines('## Task 1: A', '- [ ] Add the table', '### Task 1.1: B')],
    ['an item with no number', lines('## 1. Build', '- [ ] 1.1 A', '## 2. Ship', '- [ ] Tag it')],
    ['a step with no number', lines('## Changes', '### 1. A', '### 2. B', '### Docs')],
  ]) {
    it(`is reported with an offer to redraft the plan: ${kind}`, () =>
      assert.match(check(text).diagnostics[0].message, /planloom plan --from/));
  }

  it('is reported and mended if it is a heading with no id', () => {
    const text = lines('## Task 1: A', '## Task: Ship it');
    assert.deepEqual(idsOf(fixed(text, 'unread-task')), ['1', '2']);
  });

  it('is neither a criterion nor a record of progress', () => {
    const text = lines('- [ ] Task 1 is in', '## Task 1: A', '## Success criteria', '- [ ] Quick');
    assert.deepEqual(check(text).marks, []);
  });

  it("runs a Kiro parent's own work", () => {
    assert.deepEqual(idsOf(lines('- [ ] 1. Cart', '  - Create the class', '- [ ] 1.1 Totals')), [
      '1',
      '1.1',
    ]);
  });
});

describe('a config entry that loses a cap or an order', () => {
  for (const text of [
    'budgets.perRunUSD: 5\n',
    'budgets.perRunUSD: 5 # cap\nbudgets:\n    perPhaseUSD: 9\n',
    'budgets:\n  maxCostUSD: 5\n',
  ]) {
    it(`is reported and mended: ${JSON.stringify(text)}`, () => {
      const [{ code, fixes }] = parseConfig(text).diagnostics;
      const { config, diagnostics } = parseConfig(applyEdits(text, fixes()[0].edits));
      assert.deepEqual(
        [code, config.budgets.perRunUSD, diagnostics],
        ['config-ignored-key', 5, []],
      );
    });
  }

  it("names the cap for one task, and leaves other tools' budgets alone", () => {
    assert.match(
      parseConfig('budgets: { perTaskUSD: 1 }').diagnostics[0].message,
      /perSubagentUSD/,
    );
    assert.deepEqual(parseConfig('budgets: { councilUSD: 1 }').diagnostics, []);
  });

  it('finds a sequential entry whose plan or task is not there', () => {
    const root = scratchFolder();
    writeFiles(root, { 'plans/cart.md': plan(task(1), task(2)) });
    const text = lines(
      'planloom:',
      '  sequential:',
      '    - { plan: plans/crat.md, tasks: [1, 2] }',
      '    - { plan: plans/cart.md, tasks: [1, Task 2] }',
    );
    assert.deepEqual(
      lostOrders(root, text).map(({ span, fixes }) => [slice(text, span), fixes()[0].title]),
      [
        ['plans/crat.md', 'Change to plans/cart.md'],
        ['Task 2', 'Change to 2'],
      ],
    );
  });
});

describe('text with no spaces', () => {
  it('gives up its paths', () => {
    const paths = (text) => parsePlan(`- [ ] T001 ${text}`).tasks[0].files.map(({ path }) => path);
    assert.deepEqual(paths('web/cart.tsに合計を足す'), ['web/cart.ts']);
    assert.deepEqual(paths('在src/a.py和tests/b.py中更新README.md'), [
      'src/a.py',
      'tests/b.py',
      'README.md',
    ]);
    assert.deepEqual(paths('docs/設計.mdを書く'), ['docs/設計.md']);
    assert.deepEqual(paths('Update docs/用户guide.md'), ['docs/用户guide.md']);
    assert.deepEqual(filesIn('**文件：**\n- 修改src/a.ts\n- src/b.tsを直す'), [
      'modify src/a.ts',
      'write src/b.ts',
    ]);
  });

  it('gives up its tasks and references', () => {
    assert.deepEqual(idsOf(lines('### タスク１：土台', '###任务2实现登录')), ['1', '2']);
    for (const tag of ['（依赖T001）', '(T001に依存)']) {
      const [{ references }] = parsePlan(`- [ ] T001 土台\n- [ ] T002 画面${tag}`).tasks[1]
        .annotations;
      assert.deepEqual(
        references.map(({ id }) => id),
        ['T001'],
      );
    }
  });
});
