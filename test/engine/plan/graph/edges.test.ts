import assert from 'node:assert/strict';
import {
  criticalPath,
  describeShape,
  effectiveConcurrency,
  remainingLengths,
} from '../../../../src/engine/plan/graph/shape';
import { check, DONE, plan, task } from '../plans';

const banking = (...annotation) =>
  plan(
    task('1: Adapter', 'Create bank/adapter.ts', 'Test bank/adapter.test.ts'),
    task('2: Matcher', 'Create bank/matcher.ts', 'Test bank/matcher.test.ts'),
    task('3: Sync', 'Modify bank/sync.ts', 'Modify bank/adapter.ts', ...annotation),
    task('4: Changelog', 'Modify CHANGELOG.md'),
  );
const tiers = (text, options) =>
  check(text, options)
    .graph.tiers.map((tier) => tier.join(' '))
    .join(' | ');

describe('how a plan runs', () => {
  it('runs independent tasks side by side once one task is annotated', () => {
    const { graph, marks } = check(banking('> Task 1, Task 2'));
    assert.deepEqual(graph.tiers, [['1', '2', '4'], ['3']]);
    assert.deepEqual([graph.mode, graph.concurrency, marks], ['graph', 3, []]);
    assert.equal(describeShape(graph), '4 tasks in 2 tiers, up to 3 at once');
  });

  it('runs in written order without the annotation', () => {
    const { graph, edges } = check(banking());
    assert.deepEqual(graph.tiers, [['1'], ['2'], ['3'], ['4']]);
    assert.deepEqual([graph.mode, graph.concurrency], ['sequential', 1]);
    assert.deepEqual(edges, ['2>1 order', '3>1 creates', '3>2 order', '4>3 order']);
    assert.equal(describeShape(graph), '4 tasks, one at a time');
  });

  it('assumes independence only when the config says so', () => {
    const config = 'concurrency: {assumeIndependentWithoutDependsOn: true}';
    assert.equal(tiers(banking(), { config }), '1 2 4 | 3');
  });

  it('runs one at a time, dependencies first, with one agent', () => {
    const text = plan(task(1, 'Create a', '> 3'), task(2, 'Create b'), task(3, 'Create c'));
    assert.equal(tiers(text, { config: 'concurrency: {maxParallelSubagents: 1}' }), '2 | 3 | 1');
  });

  it('takes the lowest limit for its concurrency', () => {
    const limits = { maxParallelSubagents: 8, taskCount: 20 };
    const variations = [
      ...[{}, { providerRateLimitConcurrency: 5 }, { taskCount: 2 }, { taskCount: 0 }],
      ...['team', 'solo', 'sequential'].map((mode) => ({ mode })),
    ];
    assert.deepEqual(
      variations.map((variation) => effectiveConcurrency({ ...limits, ...variation })),
      [8, 5, 2, 1, 4, 1, 1],
    );
  });

  it('knows its longest chain', () => {
    const { tasks } = check(banking('> Task 2')).graph;
    assert.deepEqual(criticalPath(tasks), ['1', '3']);
    assert.deepEqual([...remainingLengths(tasks).values()], [2, 2, 1, 1]);
    assert.deepEqual(criticalPath([]), []);
  });

  it('says which tasks may change nothing', () => {
    const verdicts = (...tasks) => check(plan(...tasks)).graph.tasks.map((t) => t.mayChangeNothing);
    assert.deepEqual(
      verdicts(task(1, 'Create a.ts'), task(2, '**Files:** None'), task(3, 'Read a.ts'), task(4)),
      ['no', 'yes', 'yes', 'unless-denied'],
    );
    assert.deepEqual(verdicts(task(1), task(2)), ['no', 'no']);
  });

  it('gives each task its paths and its shell blocks', () => {
    const files = ['Create ./a.ts', 'Modify /home/me/app/b.ts', 'Modify ../c.ts', 'Read d.ts'];
    const text = plan(task(1, ...files, '```sh\nmake\n```', '```ts\nlet a\n```'));
    const [{ writes, creates, reads, scripts }] = check(text, { disk: [] }).graph.tasks;
    assert.deepEqual([writes, creates, reads], [['a.ts', 'b.ts'], ['a.ts'], ['d.ts']]);
    assert.deepEqual(scripts, [{ language: 'sh', code: 'make' }]);
  });
});

describe('edges', () => {
  const free = task(9, 'Create z.ts', '> none');
  const edgesOf = (...tasks) => check(plan(...tasks, free)).edges;

  it('each say why, in plain words', () => {
    const text = plan(
      task(1, 'Create a.ts', 'Modify b.ts'),
      task(2, 'Modify a.ts'),
      task(3, 'Modify b.ts'),
      task(4, 'Create c.ts', '> 3'),
      task(5),
    );
    assert.deepEqual(
      check(text).graph.tasks.map(({ needs }) => needs[0]?.why),
      [
        undefined,
        'Task 1 creates a.ts',
        'both write b.ts',
        'depends_on names Task 3',
        'Task 5 lists no files, so it waits for every earlier task',
      ],
    );
  });

  it('lead to the nearest earlier creator', () => {
    const edges = edgesOf(task(1, 'Create a.ts'), task(2, 'Create a.ts'), task(3, 'Modify a.ts'));
    assert.deepEqual(edges, ['2>1 overlap', '3>2 creates']);
  });

  it('lead to a later creator only while the file does not exist', () => {
    const text = plan(task(1, 'Modify a.ts'), task(2, 'Create a.ts'), free);
    assert.deepEqual(check(text, { disk: [] }).edges, ['1>2 creates']);
    assert.deepEqual(check(text, { disk: ['a.ts'] }).edges, ['2>1 overlap']);
  });

  it('order folders, globs and other spellings of a path, but not reads', () => {
    const paths = ['Modify src/A.ts', 'Delete src/a.ts', 'Modify src/*.ts', 'Modify src/'];
    const tasks = [...paths, 'Test src/b/c.css', 'Read src/a.ts'].map((p, i) => task(i + 1, p));
    assert.deepEqual(edgesOf(...tasks), [
      '2>1 overlap',
      '3>2 overlap',
      '4>3 overlap',
      '5>4 overlap',
    ]);
  });

  it('give way to a declared order, and keep plan order wherever it can be kept', () => {
    assert.deepEqual(edgesOf(task(1, 'Modify a.ts', '> 2'), task(2, 'Modify a.ts')), [
      '1>2 declared',
    ]);
    assert.deepEqual(
      edgesOf(task(1, 'Modify a.ts', '> 3'), task(2, 'Modify a.ts'), task(3, 'Create b.ts')),
      ['1>3 declared', '2>1 overlap'],
    );
  });

  it('make a barrier of an unannotated task with no files', () => {
    const tasks = [task(1, 'Create a.ts'), task(2, 'Create b.ts'), task(3), task(4, 'Create c.ts')];
    assert.deepEqual(edgesOf(...tasks), ['3>1 barrier', '3>2 barrier', '4>3 barrier']);
    assert.deepEqual(check(plan(...tasks, free)).marks, ['no-files ### Task 3: Part 3']);
  });

  it('lead from a group to all of its leaves', () => {
    const group = ['## Task 1: Base', task('1.1', 'Create a.ts'), task('1.2', 'Create b.ts')];
    const text = plan(...group, task(2, 'Create c.ts', '> Task 1').slice(1));
    assert.deepEqual(check(text).edges, ['2>1.1 declared', '2>1.2 declared']);
  });

  it('never rely on a done task to keep two others apart', () => {
    const tasks = [task(1, 'Modify a.ts'), task(2, 'Modify a.ts', DONE), task(3, 'Modify a.ts')];
    assert.deepEqual(edgesOf(...tasks), ['3>1 overlap']);
    assert.ok(check(plan(task(1), task(2, DONE), task(3))).edges.includes('3>1 order'));
  });

  it("come from the config's sequential, for this plan only", () => {
    const text = plan(task(1, 'Create a.ts'), task(2, 'Create b.ts'), free);
    const config = (path) => `planloom: {sequential: [{plan: ${path}, tasks: [9, 7, 1]}]}`;
    assert.deepEqual(check(text, { config: config('./plans/a.md') }).edges, ['1>9 declared']);
    assert.deepEqual(check(text, { config: config('plans/b.md') }).edges, []);
  });

  it("come from a format's own marks, which count as annotation", () => {
    const items = ['T001 Set up a.ts', 'T002 [P] Write b.ts', 'T003 [P] Write c.ts'];
    const text = `# Tasks: Demo\n\n## Phase 1: Setup\n\n- [ ] ${items.join('\n- [ ] ')}\n`;
    assert.equal(tiers(text), 'T001 | T002 T003');
  });
});

describe('a plan of 5,000 tasks', () => {
  const ids = Array.from({ length: 5000 }, (_, index) => index + 1);

  it('orders them with one edge and one warning each when all write one file', () => {
    const tasks = ids.map((id) => task(id, 'Modify a.ts', '> none'));
    const { edges, marks, graph } = check(plan(...tasks));
    assert.deepEqual([edges.length, marks.length], [4999, 4999]);
    assert.equal(criticalPath(graph.tasks).length, 5000);
  });

  it('reports a cycle through all of them in a short message', () => {
    const tasks = ids.map((id) => task(id, `Create ${id}.ts`, `> ${(id % 5000) + 1}`));
    const { errors } = check(plan(...tasks));
    assert.equal(errors.length, 1);
    assert.match(errors[0], /Task 20 → 4980 more → Task 1\./);
  });
});
