import assert from 'node:assert/strict';
import { applyEdits, slice } from '../../../../src/engine/base/text';
import { addDependency } from '../../../../src/engine/plan/graph/edits';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { check, DONE, fixed, plan, task } from '../plans';

const named = (annotation) =>
  plan(
    task('1: Write the parser', 'Create a.ts'),
    task('2: Write the printer', 'Create b.ts'),
    task('3: Café menu', 'Create c.ts'),
    task('4: Wire up', 'Create d.ts', `> ${annotation}`),
  );
const relatedIn = (text) => check(text).diagnostics[0].related.map(({ span }) => slice(text, span));

describe('references', () => {
  for (const name of [
    'Write the parser',
    'PARSER',
    'Wirte the parser',
    'write the parser module',
  ]) {
    it(`match the name "${name}"`, () => {
      assert.deepEqual(check(named(`${name}, cafe menu`)).edges, ['4>1 declared', '4>3 declared']);
    });
  }

  it('that match no task offer the nearest, or to go', () => {
    const text = named('Task 1, Task 22 (the printer)');
    assert.deepEqual(check(text).marks, ['unknown-task Task 22']);
    assert.equal(fixed(text, 'unknown-task'), named('Task 1, Task 2 (the printer)'));
    assert.equal(fixed(text, 'unknown-task', /Remove/), named('Task 1'));
  });

  it('get one error for a range that runs past the plan', () => {
    assert.deepEqual(check(named('Tasks 2-90')).marks, ['unknown-task Tasks 2-90']);
    assert.equal(fixed(named('Tasks 2-90'), 'unknown-task'), named('Task 2, Task 3'));
  });

  it('match an id with its case', () => {
    const text = plan(task('3a', 'Create a.ts'), task(4, 'Create b.ts', '> Task 3A'));
    assert.deepEqual(check(text).marks, ['unknown-task Task 3A']);
  });

  it('are never mended into a cycle', () => {
    const text = plan(task(1, 'Create a.ts', '> Task 22'), task(2, 'Create b.ts', '> Task 1'));
    const titles = check(text)
      .diagnostics[0].fixes()
      .map(({ title }) => title);
    assert.deepEqual(titles, ['Remove Task 22']);
  });

  it('that match several tasks offer each', () => {
    const text = named('Write');
    assert.deepEqual(check(text).marks, ['ambiguous-task Write']);
    assert.equal(relatedIn(text).length, 2);
    assert.equal(fixed(text, 'ambiguous-task', /printer/), named('Task 2'));
  });

  it('follow the id when the name is of another task, and offer either', () => {
    const text = named('Task 1: Write the printer');
    const { marks, edges } = check(text);
    assert.deepEqual(
      [marks, edges],
      [['name-mismatch Task 1: Write the printer'], ['4>1 declared']],
    );
    assert.equal(fixed(text, 'name-mismatch', /Change/), named('Task 2: Write the printer'));
    assert.equal(fixed(text, 'name-mismatch', /Keep/), named('Task 1'));
    assert.deepEqual(check(named('Task 1: needed for tokens')).marks, []);
  });
});

describe('cycles', () => {
  const ring = (annotation) =>
    plan(
      task(1, 'Create a.ts'),
      task(2, 'Create b.ts', `> ${annotation}`),
      task(3, 'Modify b.ts'),
      task(4, 'Create c.ts', '> Task 3'),
      task(5, 'Create d.ts', '> Task 4'),
    );

  for (const config of ['', 'concurrency: {maxParallelSubagents: 1}']) {
    it(`show their path, and blame only the tasks on it ${config}`, () => {
      const { marks, errors, graph } = check(ring('Task 1, Task 4'), { config });
      assert.deepEqual(marks, ['cycle Task 4']);
      assert.match(errors[0], /: Task 2 → Task 4 → Task 3 → Task 2\./);
      assert.equal(graph.tiers.flat().length, 5);
    });
  }

  it('link each other edge', () => {
    assert.deepEqual(relatedIn(ring('Task 4')), ['Task 3', 'b.ts']);
  });

  for (const [before, after] of [
    ['Task 4', 'none'],
    ['Task 4 (why), Task 1 (because)', 'Task 1 (because)'],
    ['[1, 4]', '[1]'],
    ['1 and 4', '1'],
    ['`Task 1`, `Task 4`', '`Task 1`'],
    ['Tasks 1-2', 'Task 1'],
  ]) {
    it(`are broken by changing ${before} to ${after}`, () => {
      assert.equal(fixed(ring(before), 'cycle'), ring(after));
    });
  }
});

describe('task diagnostics', () => {
  it('mark the first line of a plan with no tasks', () => {
    assert.deepEqual(check('\uFEFF\r\n# Notes\r\n').marks, ['no-tasks # Notes']);
  });

  it('renumber a repeated id', () => {
    const text = plan(task('1.1: A'), task('1.2: B'), task('1.1: C'));
    assert.deepEqual(check(text).marks, ['duplicate-task 1.1']);
    assert.equal(
      fixed(text, 'duplicate-task'),
      plan(task('1.1: A'), task('1.2: B'), task('1.3: C')),
    );
  });

  it('warn of overlap once for each task and path, unless an order is declared', () => {
    const writers = (...annotation) =>
      plan(
        task(1, 'Modify a.ts'),
        task(2, 'Modify a.ts', '> 1'),
        task(3, 'Modify a.ts', 'Test a.ts', ...annotation),
      );
    assert.deepEqual(check(writers()).marks, ['file-overlap a.ts']);
    assert.equal(fixed(writers(), 'file-overlap'), writers('> Task 2'));
    assert.deepEqual(check(writers('> Task 2')).marks, []);
  });

  it('say so when declaring an order would end a sequential run', () => {
    const [overlap] = check(plan(task(1, 'Modify a.ts'), task(2, 'Modify a.ts'))).diagnostics;
    assert.match(overlap.fixes()[0].title, /side by side/);
  });

  it('keep a task behind its barrier when they annotate it', () => {
    const text = plan(task(1), task(2, 'Modify a.ts', '> none'), task(3, 'Modify a.ts'));
    assert.match(fixed(text, 'file-overlap'), /depends_on:\*\* Task 2, Task 1\n/);
  });

  it('keep the written order of an unannotated plan that modifies before it creates', () => {
    const { marks, graph } = check(plan(task(1, 'Modify a.ts'), task(2, 'Create a.ts')));
    assert.deepEqual(marks, ['modify-before-create a.ts']);
    assert.deepEqual(graph.tiers, [['1'], ['2']]);
  });

  it('offer the nearest path for a file that will not be there', () => {
    const disk = ['src/billing.ts', 'src/other.ts'];
    const modifying = (path) => plan(task(1, 'Create lib/export.ts'), task(2, `Modify ${path}`));
    assert.deepEqual(check(modifying('src/biling.ts:4'), { disk }).marks, [
      'missing-file src/biling.ts',
    ]);
    for (const [wrong, right] of [
      ['./srcs/biling.ts:4', './src/billing.ts:4'],
      ['src/export.ts', 'lib/export.ts'],
    ]) {
      assert.equal(fixed(modifying(wrong), 'missing-file', /./, { disk }), modifying(right));
    }
  });

  it('miss no file that is made, is a glob, or is of a done task; and none outside a repository', () => {
    const text = plan(
      task(1, 'Create gen/', 'Modify gone.ts', DONE),
      task(2, 'Modify gen/a.ts', 'Modify *.md', 'Test new.test.ts'),
    );
    assert.deepEqual(check(text, { disk: [] }).marks, []);
    assert.deepEqual(check(plan(task(1, 'Modify a.ts'))).marks, []);
  });

  it('warn of a write outside the repository, but not of a read', () => {
    const text = plan(task(1, 'Modify ~/.zshrc', 'Create /home/me/app/a.ts', 'Read ../b.md'));
    assert.deepEqual(check(text, { disk: [] }).marks, ['path-outside-repo ~/.zshrc']);
  });
});

describe('adding a dependency', () => {
  const added = (text, id, need) => applyEdits(text, addDependency(parsePlan(text), id, need));

  for (const [before, after] of [
    ['none', 'Task 3'],
    ['[]', 'Task 3'],
    ['[1, 2]', '[1, 2, 3]'],
    ['Task 1 (tokens)', 'Task 1 (tokens), Task 3'],
    ['Tasks 1-3', 'Tasks 1-3'],
  ]) {
    it(`changes ${before} to ${after}`, () => {
      assert.equal(added(named(before), '4', '3'), named(after));
    });
  }

  it('writes a paragraph of its own, with the line endings of the file', () => {
    const text = '## Task 1: A\r\n## Task 2: B\r\nText';
    const expected = '## Task 1: A\r\n## Task 2: B\r\n\r\n**depends_on:** Task 1\r\n\r\nText';
    assert.equal(added(text, '2', '1'), expected);
  });

  it('leaves alone the annotation that a task has from its group', () => {
    const group = ['## Task 2: Both', '**depends_on:** Task 1', task('2.1'), task('2.2')];
    const { edges } = check(added(plan('## Task 1: Base', ...group), '2.2', '2.1'));
    assert.deepEqual(edges, ['2.1>1 declared', '2.2>1 declared', '2.2>2.1 declared']);
  });
});
