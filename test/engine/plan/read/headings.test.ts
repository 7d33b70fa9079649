import assert from 'node:assert/strict';
import { slice } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { FENCE, idsOf, lines } from './reading';

describe('task headings', () => {
  for (const [heading, id, name] of [
    ['### Task 1: Parse', '1', 'Parse'],
    ['# Task 0 — Parse', '0', 'Parse'],
    ['###### Task 1.2 -- Parse ##', '1.2', 'Parse'],
    ['## Task 3a. Parse', '3a', 'Parse'],
    ['## TASK A1 - Parse `a_b.ts`', 'A1', 'Parse a_b.ts'],
    ['## Task 2B.1 Parse', '2B.1', 'Parse'],
    ['## Task B: Parse', 'B', 'Parse'],
    ['## TASK-007: Parse', '007', 'Parse'],
    ['## Task #4: [Parse](parse.md)', '4', 'Parse'],
    ['## Task 2-1: Parse', '2-1', 'Parse'],
    ['### 🚀 **Task 5:** Parse 😀', '5', 'Parse 😀'],
    ['### **Task 5: Parse**', '5', 'Parse'],
    ['### [x] Task 5: Parse', '5', 'Parse'],
    ['### 2.1 Task 5: Parse', '5', 'Parse'],
    ['### Phase 1, Task 5: Parse', '5', 'Parse'],
    ['### Optional Task 5: Parse', '5', 'Parse'],
    ['### T3: Parse', 'T3', 'Parse'],
    ['###Task 5: Parse', '5', 'Parse'],
    ['Task 5: Parse\n---', '5', 'Parse'],
    ['### 任务1：解析', '1', '解析'],
    ['### タスク 2: 解析', '2', '解析'],
    ['### Задача 3. Разбор', '3', 'Разбор'],
    ['### Tâche 4 : Analyser', '4', 'Analyser'],
    ['### Ta\u0302che 4 : Analyser', '4', 'Analyser'],
  ]) {
    it(`reads ${JSON.stringify(heading)}`, () => {
      const text = lines(heading);
      const [task] = parsePlan(text).tasks;
      assert.deepEqual([task.id, slice(text, task.idSpan), task.name], [id, id, name]);
    });
  }

  it('passes over headings that only speak of tasks', () => {
    const text = lines(
      ...['## Tasks', '## Tasks 1-3', '## Task list', '### Task N: Template', "## Task 1's output"],
      ...[
        '> ### Task 7: Quoted',
        '',
        '<!--',
        '### Task 8: Dropped',
        '-->',
        '',
        '    ### Task 9: Code',
        '',
      ],
      ...[
        'Task 1 goes first.',
        '---',
        '### Task 1: Real',
        '#### Task 1 in depth',
        '## Task 1 results',
      ],
    );
    assert.deepEqual(idsOf(text), ['1']);
    assert.equal(parsePlan(text).tasks[0].name, 'Real');
  });

  it('finds tasks after HTML and after a comment that never ends', () => {
    assert.deepEqual(idsOf(lines('<details>', '### Task 1: A', '<!-- oops', '### Task 2: B')), [
      '1',
      '2',
    ]);
  });

  it('takes a numbered title over its own tasks for the title', () => {
    const plan = parsePlan(lines('# Task 2: Exports', '## Task 1: A', '## Task 2: B'));
    assert.deepEqual([plan.title, plan.groups, plan.tasks.length], ['Task 2: Exports', [], 2]);
  });

  it('ends a task at the next heading of its level, unless that is one of its steps', () => {
    const text = lines(
      '## Task 1: A',
      '### Detail',
      '## Step 2: More',
      'Go on.',
      '## Summary',
      'Bye.',
    );
    assert.equal(
      slice(text, parsePlan(text).tasks[0].body),
      text.slice(0, text.indexOf('## Summary')),
    );
  });
});

describe('groups', () => {
  const text = lines(
    ...['# Plan', 'Goal.', '## Task 0: Start', '## Phase 2', 'Keep it small.', '### Task 1: Group'],
    ...['Use the v2 client.', '', '**Files:** `a.ts`', '**depends_on:** 0'],
    ...[
      '#### Task 1.1: First',
      '#### Task 1.2: Second',
      '**Files:** `b.ts`',
      '**depends_on:** 1.1',
    ],
  );
  const { tasks, groups } = parsePlan(text);

  it('runs the leaves', () => {
    assert.deepEqual(
      tasks.map(({ id }) => id),
      ['0', '1.1', '1.2'],
    );
    assert.deepEqual(
      groups.map(({ id, leaves }) => [id, leaves]),
      [['1', ['1.1', '1.2']]],
    );
  });

  it('gives each leaf the text above it in its group and its phase', () => {
    for (const leaf of tasks.slice(1)) {
      const context = leaf.context.map((span) => slice(text, span)).join('');
      assert.equal(context, text.slice(text.indexOf('## Phase 2'), text.indexOf('#### Task 1.1')));
      assert.equal(leaf.phase.value, 'Phase 2');
    }
  });

  it('passes down dependencies, and files to a leaf that lists none', () => {
    const read = tasks
      .slice(1)
      .map(({ files, annotations }) => [
        files.map(({ path }) => path),
        annotations.map(({ references }) => references[0].id),
      ]);
    assert.deepEqual(read, [
      [['a.ts'], ['0']],
      [['b.ts'], ['1.1', '0']],
    ]);
  });
});

describe('shared text', () => {
  it('is the preamble and the constraints wherever they stand, less the Execution Mode', () => {
    const text = lines(
      ...[
        '# Plan',
        'Goal.',
        '## Execution Mode',
        'mode: solo',
        '## Task 1: A',
        '### Constraints',
        'Own.',
      ],
      ...['## Shared constraints', 'No globals.', '### Naming', 'Short.', '## Task 2: B'],
      ...['## Self-review', 'Fine.', '## Conventions', 'Tabs.'],
    );
    assert.deepEqual(
      parsePlan(text).shared.map((span) => slice(text, span)),
      [
        '# Plan\nGoal.',
        '## Shared constraints\nNo globals.',
        '### Naming\nShort.',
        '## Conventions\nTabs.',
      ],
    );
  });
});

describe('steps and code', () => {
  it('calls a task done only if it has steps and all are ticked', () => {
    const bodies = [
      '- [x] a\n  * [X] b\n1. [x] c',
      '- [x] a\n- [ ] b',
      '- [x] a\n- [~] b',
      'No steps.',
      '- [x](link.md)',
      `- [x] a\n${FENCE}\n- [ ] example\n${FENCE}`,
    ];
    const text = bodies.map((body, index) => lines(`## Task ${index}: A`, body)).join('');
    assert.deepEqual(
      parsePlan(text).tasks.map(({ done }) => done),
      [true, false, false, false, false, true],
    );
  });

  it('gives code without its indentation or carriage returns', () => {
    const text = lines(
      '## Task 1: A',
      '- [ ] Run',
      `  ${FENCE}Bash title`,
      '  if x; then',
      '    y',
      '  fi',
      `  ${FENCE}`,
    );
    const [{ language, code }] = parsePlan(text.replaceAll('\n', '\r\n')).tasks[0].codeBlocks;
    assert.deepEqual([language, code], ['bash', 'if x; then\n  y\nfi']);
  });
});

describe('the Execution Mode section', () => {
  const yamlOf = (...parts) => {
    const text = lines('## Task 1: A', '', ...parts);
    const section = parsePlan(text).executionModeSection;
    return section && slice(text, section.yaml).trim();
  };
  const team = 'mode: team\n# Two of them\nworkstreams:\n- id: a\n  blocked_by: []';

  it('is found fenced, unfenced, or with its heading in the fence', () => {
    assert.equal(yamlOf('## Execution Mode', 'Why:', `${FENCE}yaml`, team, FENCE), team);
    assert.equal(yamlOf('### **Execution mode**', '', team, '', 'Chosen for speed.'), team);
    assert.equal(yamlOf('## Execution Mode', team, '', '# Appendix'), team);
    assert.equal(yamlOf(FENCE, '## Execution Mode', team, FENCE), team);
  });

  it('is handed over even when its YAML lacks every key', () => {
    assert.equal(yamlOf('## Execution Mode', `${FENCE}yaml`, 'mod: team', FENCE), 'mod: team');
  });

  it('is neither prose under that heading nor an example in a task', () => {
    assert.equal(yamlOf('## Execution Mode', 'One agent will do.'), undefined);
    assert.equal(
      yamlOf(`${FENCE}md`, '# Template', '## Execution Mode', 'mode: solo', FENCE),
      undefined,
    );
    assert.equal(
      yamlOf(`${FENCE}md`, '## Execution Mode', 'mode: solo', FENCE, '- [ ] Commit'),
      undefined,
    );
  });

  it('lends nothing to the task above it', () => {
    assert.deepEqual(
      parsePlan(lines('## Task 1: A', '### Execution Mode', team)).tasks[0].annotations,
      [],
    );
  });
});
