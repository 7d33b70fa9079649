import assert from 'node:assert/strict';
import { applyEdits, slice } from '../../../../src/engine/base/text';
import { checkPlan } from '../../../../src/engine/plan/check';
import { looksLikePlan } from '../../../../src/engine/plan/detect';
import { addDependency, setAgent } from '../../../../src/engine/plan/graph/edits';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { progressFile, tickSteps, withoutTicks } from '../../../../src/engine/plan/tick';
import { NAMES, SAMPLES } from '../formats';
import { check, contextOf } from '../plans';
import { FENCE, idsOf, lines } from './reading';

const doneIn = (text) => parsePlan(text).tasks.map(({ done }) => done);
const namesIn = (...text) => parsePlan(lines(...text)).tasks.map(({ id, name }) => `${id} ${name}`);

for (const { format, path, ids, text: clean } of SAMPLES) {
  describe(`${format}, as in ${path}`, () => {
    const marks = format !== 'gsd';
    const savedAs = [clean, `\uFEFF${clean.replaceAll('\n', '\r\n')}`];

    it('is read, however it was saved', () => {
      for (const text of savedAs) {
        const { tasks, shared, diagnostics, ...plan } = parsePlan(text);
        assert.deepEqual([plan.format, plan.isGuess, diagnostics], [format, false, []]);
        assert.deepEqual(
          tasks.map(({ id, name, done }) => [id, name, done]),
          ids.map((id, index) => [id, NAMES[index], marks && index === 0]),
        );
        const told = [...shared, ...tasks[2].context].map((span) => slice(text, span));
        assert.match(told.join(), /Keep tabs/);
        const { graph, errors } = check(text);
        assert.deepEqual([errors, graph.tasks[2].writes], [[], ['src/io.ts']]);
        assert.deepEqual(graph.tiers.slice(-2), [[ids[1]], [ids[2]]]);
        assert.ok(looksLikePlan(text, `/app/${path}`));
      }
    });

    it('has only the finished tasks ticked, which is no edit of their text', () => {
      for (const text of savedAs) {
        const ticked = tickSteps(text, [ids[2]]);
        assert.deepEqual(doneIn(ticked), [marks, false, marks]);
        const words = (each) => withoutTicks(each).replace(/\s+/g, ' ');
        assert.equal(words(ticked), words(text));
        assert.equal(tickSteps(ticked, [ids[2]]), ticked);
      }
    });

    it('takes an agent and a dependency, and changes them', () => {
      for (let text of savedAs) {
        const edit = (make, ...rest) =>
          (text = applyEdits(text, make(parsePlan(text), ids[2], ...rest)));
        edit(setAgent, 'human');
        assert.equal(check(text).graph.tasks[2].manual, true);
        edit(setAgent, 'codex');
        edit(addDependency, ids[0]);
        edit(addDependency, ids[1]);
        const { tasks } = parsePlan(text);
        const needs = tasks[2].annotations.flatMap(({ references }) =>
          references.map(({ id }) => id),
        );
        assert.deepEqual(
          [
            tasks.map(({ name }) => name),
            tasks.map(({ agent }) => agent?.value),
            needs,
            check(text).errors,
          ],
          [NAMES, [undefined, undefined, 'codex'], ids.slice(0, 2), []],
        );
      }
    });
  });
}

describe('GSD', () => {
  const { text, path } = SAMPLES.find(({ format }) => format === 'gsd');
  const summary = path.replace('PLAN', 'SUMMARY');

  it('reads every path in <files>', () => {
    assert.deepEqual(check(text).graph.tasks[0].writes, ['Makefile', 'docs/a.md', 'docs/b.md']);
  });

  it('finds a task that a stray fence hides', () => {
    assert.deepEqual(idsOf(text.replace('Do it.', `\n${FENCE}\n`) + FENCE), ['1', '2', '3']);
  });

  it('gives a checkpoint to a person, and names it for its question', () => {
    const options = '<options><option><name>Tabs</name></option></options>';
    const decision = `<task type="checkpoint:decision">\n<decision>Which indent?</decision>\n${options}\n</task>`;
    const [{ name, manual }] = check(lines('<tasks>', decision, '</tasks>')).graph.tasks;
    assert.deepEqual([name, manual], ['Which indent?', true]);
  });

  it('tells no agent to run or sum up the whole plan', () => {
    const whole = `<execution_context>run all</execution_context>\n${text}<output>sum up</output>`;
    const told = parsePlan(whole).shared.map((span) => slice(whole, span));
    assert.doesNotMatch(told.join(), /run all|sum up/);
  });

  it('is finished by a summary beside it, which only a whole run writes', () => {
    assert.equal(progressFile(path, text, text, ['1', '2']), undefined);
    assert.equal(progressFile(path, text, text, ['1', '2', '3']).path, summary);
    const { graph } = checkPlan(text, { ...contextOf({ disk: [summary] }), planPath: path });
    assert.ok(graph.tasks.every(({ done }) => done));
  });

  it('says that other plans are not waited for', () => {
    assert.ok(
      check(text.replace('[]', '["00-01"]')).marks.includes('outside-dependency depends_on:'),
    );
  });
});

describe('Task Master', () => {
  const task = (id, dependencies = [], more = {}) => ({
    id,
    title: `T${id}`,
    status: 'pending',
    dependencies,
    ...more,
  });
  const json = (...tasks) => JSON.stringify({ tasks });

  it('follows the dependencies of tasks and subtasks', () => {
    const subtasks = [task(1), task(2, [1]), task(3, ['2.1'])];
    const text = json(task(1), task(2, [1], { subtasks }), task(3, [1]), task(4, [2]));
    assert.deepEqual(check(text).graph.tiers, [['1'], ['2.1', '3'], ['2.2', '2.3'], ['4']]);
  });

  it("takes a subtask's number for its task's own need, sooner than for a later sibling", () => {
    const subtasks = [task(1, [2, 3]), task(2, [1]), task(3, [1])];
    const { graph, errors } = check(json(task(2), task(3, [2]), task(4, [2], { subtasks })));
    assert.deepEqual([errors, graph.tiers], [[], [['2'], ['3'], ['4.1'], ['4.2', '4.3']]]);
  });

  it('keeps the written order where no dependency is given', () => {
    assert.deepEqual(check(json(task(1), task(2), task(3))).graph.tiers, [['1'], ['2'], ['3']]);
  });

  it('marks a task done with its last subtask, and takes a done task at its word', () => {
    const text = json(task(1, [], { subtasks: [task(1), task(2)] }));
    const statusAfter = (...ids) => JSON.parse(tickSteps(text, ids)).tasks[0].status;
    assert.deepEqual([statusAfter('1.1'), statusAfter('1.1', '1.2')], ['pending', 'done']);
    assert.deepEqual(doneIn(text.replace('pending', 'done')), [true, true]);
  });

  it('runs nothing cancelled or deferred, and says so', () => {
    const text = json(
      task(1, [], { status: 'cancelled' }),
      task(2, [1], { status: 'deferred' }),
      task(3, [2, 8]),
    );
    const { graph, marks } = check(text);
    assert.deepEqual(
      graph.tasks.map(({ id, manual }) => [id, manual]),
      [
        ['2', true],
        ['3', undefined],
      ],
    );
    assert.deepEqual(marks, ['cancelled-task "title":"T1"', 'unread-dependency 8']);
  });

  it('reads a file with a comment, and ids written as 2.0', () => {
    assert.deepEqual(idsOf(`// exported\n${json(task(2)).replace('2', '2.0')}`), ['2']);
  });

  it('names a second tag and broken JSON', () => {
    const tags = JSON.stringify({ next: { tasks: [task(1)] }, master: { tasks: [task(2)] } });
    assert.deepEqual([idsOf(tags), check(tags).marks], [['2'], ['unread-task "next"']]);
    assert.deepEqual(check(json(task(1)).replace(',', ' ')).errors, [
      'This is not valid JSON: comma expected.',
    ]);
    assert.match(check(`{"tasks":${'['.repeat(100_000)}`).errors[0], /not valid JSON/);
  });

  it("passes over VS Code's tasks.json", () => {
    assert.equal(
      looksLikePlan('{ "tasks": [{ "label": "build" }] }', '/app/.vscode/tasks.json'),
      false,
    );
  });
});

describe('Cursor', () => {
  const todo = (id, ...more) => [
    `  - id: ${id}`,
    `    content: Fix: ${id}`,
    ...more.map((line) => `    ${line}`),
  ];
  const plan = (...todos) => lines('---', 'todos:', ...todos.flat(), '---');

  it('follows dependencies, and leaves out what is cancelled', () => {
    const text = plan(
      todo('a', 'dependencies: []'),
      todo('b-1', 'dependencies:', '  - a'),
      todo('c', 'dependencies: [a]'),
      todo('d', 'status: cancelled'),
    );
    const { graph, marks } = check(text);
    assert.deepEqual([graph.tiers, marks], [[['a'], ['b-1', 'c']], ['cancelled-task - id: d']]);
    assert.deepEqual(doneIn(tickSteps(text, ['c'])), [false, false, true]);
  });

  it('reads the body where there are no to-dos', () => {
    assert.deepEqual(namesIn('---', 'todos: []', '---', '## Step 1: A', '## Step 2: B'), [
      '1 A',
      '2 B',
    ]);
  });
});

describe('steps, phases and numbered parts', () => {
  it('takes the steps within phases, and a phase that has none', () => {
    const phases = (a, b) =>
      namesIn(
        '## Phase 1: P',
        `### Step ${a}: A`,
        '## Phase 2: Q',
        `### Step ${b}: B`,
        '## Phase 3: C',
      );
    assert.deepEqual(phases('1.1', '2.1'), ['1.1 A', '2.1 B', '3 C']);
    assert.deepEqual(phases('1', '1'), ['1.1 A', '2.1 B', '3 C']);
  });

  it('takes lettered parts for the steps of their phase', () => {
    const names = namesIn('## Part 1: P', '### 1a. A', '### 1b. B', '## Part 2: C');
    assert.deepEqual(names, ['1a A', '1b B', '2 C']);
  });

  it('counts a step that is listed twice once, also after it is ticked', () => {
    const text = lines('### Step 1: A', '### Step 2: B', '### Step 1: A', 'In full.');
    assert.deepEqual(idsOf(tickSteps(text, ['1'])), idsOf(text));
  });

  it('takes the boxes where a phase is only a list of them', () => {
    assert.deepEqual(namesIn('## Phase 1', '- [ ] A', '- [ ] B', '## Phase 2', '- [ ] C'), [
      '1 A',
      '2 B',
      '3 C',
    ]);
  });

  it('takes a numbered list of steps, and not one of checks', () => {
    const text = ['## Steps', '1. A', '   - in full', '2. B ✅', '## Verification', '1. C', '2. D'];
    assert.deepEqual(
      [namesIn(...text), doneIn(lines(...text))],
      [
        ['1 A', '2 B'],
        [false, true],
      ],
    );
  });

  it('takes no remark on a phase for one, nor numbered pages for the steps', () => {
    assert.deepEqual(namesIn('## Phase 1 rules', '## Phase 1: A', '## Phase 2: B'), ['1 A', '2 B']);
    const pages = ['## Pages', '### 1. Home', '### 2. Cart'];
    assert.deepEqual(namesIn(...pages, '## Steps', '1. A', '2. B'), ['1 A', '2 B']);
  });

  it("goes by an item's own box, and holds what is deferred for a person", () => {
    const text = lines(
      '- [x] A',
      '  - [ ] Left open',
      '## Deferred (not now)',
      '### Later',
      '- [ ] B',
    );
    assert.deepEqual(
      check(text).graph.tasks.map(({ done, manual }) => [done, manual]),
      [
        [true, undefined],
        [false, true],
      ],
    );
    assert.deepEqual(idsOf(lines('- [ ] 1.1 A', '  - [ ] 1.1a Its step')), ['1.1']);
  });

  it('reads each finished mark, but no mere word', () => {
    const titles = [
      'A ✅',
      'B [COMPLETE]',
      'C (done)',
      'D\n**Status:** Done',
      'Mark as complete',
      'F\n**Status:** Not done',
    ];
    const text = lines(...titles.map((title, index) => `## Step ${index + 1}: ${title}`));
    assert.deepEqual(doneIn(text), [true, true, true, true, false, false]);
  });

  it('takes no tick or status of the product for a finished mark', () => {
    const steps = (titles) => lines(...titles.map((title, at) => `## Step ${at + 1}: ${title}`));
    const open = [
      'Show ✓ beside finished rows',
      'Add ✅/❌ icons',
      'Print `[x]`',
      'Add toggle(done)',
      'Set the status to DONE',
      'Add the model\n- status: done or open',
      'Add the table\n- **Status:** done | pending',
    ];
    const ticked = tickSteps(steps(open), idsOf(steps(open)));
    assert.deepEqual([...new Set(doneIn(steps(open)))], [false]);
    assert.equal(parsePlan(ticked).tasks[0].name, open[0]);
    assert.deepEqual([...new Set(doneIn(ticked))], [true]);
    assert.deepEqual(doneIn(steps(['✅ add it', 'B ✅ done in a1b2c3'])), [true, true]);
  });

  it('follows a dependency on a step', () => {
    const text = lines(
      '## Step 1: A',
      '## Step 2: B',
      'Depends on: Step 1',
      '## Step 3: C',
      'Depends on: Step 1',
    );
    assert.deepEqual(check(text).graph.tiers, [['1'], ['2', '3']]);
  });

  it("takes no document's chapters for tasks", () => {
    const { tasks, isPlan } = parsePlan(
      lines('# Plan', '## 1. Overview', '## 2. Design', '## 3. Risks'),
    );
    assert.deepEqual([tasks, isPlan], [[], false]);
  });

  it('leaves a README and a design note alone in the editor', () => {
    const body = lines('## Step 1: Install', '## Step 2: Start', '- [ ] Dark mode');
    assert.equal(looksLikePlan(`# Tool\n${body}`, '/app/docs/design.md'), false);
    assert.equal(looksLikePlan(`# Meal plan app\n${body}`, '/app/README.md'), false);
    assert.equal(looksLikePlan(`# Plan: the tool\n${body}`, '/app/notes.md'), true);
  });

  it('does not tick an item that has taken the place of a finished one', () => {
    const list = lines('- [ ] A', '- [ ] B');
    assert.equal(
      progressFile('todo.md', list, `- [ ] New\n${list}`, ['1']).text,
      `- [ ] New\n${list.replace('[ ]', '[x]')}`,
    );
  });
});

describe('work that is not for the agent', () => {
  it('gives no task what is commented out', () => {
    const gone = lines('<!--', '### Task 2: B', `${FENCE}sh`, 'rm a', FENCE, '-->');
    const text = `### Task 1: A\n${gone}`;
    const [{ scripts, body }] = check(text).graph.tasks;
    assert.deepEqual([scripts, slice(text, body)], [[], '### Task 1: A\n']);
  });

  it('leaves a step for a person unticked', () => {
    const text = (mark) =>
      lines(
        '### Task 1: A',
        `- [${mark}] Write it`,
        '- [ ] Manually check it',
        '**Manual checks:**',
        '- [ ] It scrolls',
      );
    assert.equal(tickSteps(text(' '), ['1']), text('x'));
    assert.deepEqual(doneIn(text('x')), [true]);
  });
});
