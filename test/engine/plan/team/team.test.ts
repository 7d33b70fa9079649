import assert from 'node:assert/strict';
import { slice } from '../../../../src/engine/base/text';
import { block, check, DONE, plan, task, team } from '../plans';

const pick = (text, key, options) => check(text, options).graph.workstreams.map((w) => w[key]);

describe('a team', () => {
  const mirrors = [
    '# Mirror the command\n\nUpdate both harnesses.\n\n## Execution Mode',
    'mode: team\npr_strategy: bundled\nworkstreams:',
    ...['claude', 'gemini'].map(
      (name) => `  - id: ${name}-harness
    subagent_type: general-purpose
    scope: ['.${name}/commands/build.md']
    isolation: in-process
    blocked_by: []
    blocks: []`,
    ),
  ].join('\n');

  it('with no fence and no tasks runs each workstream as a task, all at once', () => {
    const { graph, marks } = check(mirrors);
    assert.deepEqual(marks, []);
    assert.deepEqual(graph.tiers, [['claude-harness', 'gemini-harness']]);
    assert.deepEqual([graph.mode, graph.concurrency, graph.prStrategy], ['team', 2, 'bundled']);
    assert.deepEqual(graph.workstreams[0], {
      id: 'claude-harness',
      subagentType: 'general-purpose',
      scope: ['.claude/commands/build.md'],
      isolation: 'in-process',
      blockedBy: [],
      wave: 0,
      tasks: ['claude-harness'],
    });
    const [{ body, writes, mayChangeNothing }] = graph.tasks;
    assert.equal(slice(mirrors, body), '# Mirror the command\n\nUpdate both harnesses.\n\n');
    assert.deepEqual([writes, mayChangeNothing], [['.claude/commands/build.md'], 'no']);
  });

  it('gives a workstream with no tasks the section that is headed by its id', () => {
    const text = plan(
      '## Workstream `api`: the routes\n\n### Steps\n\n```sh\nmake api\n```',
      '## web\n\n```bash\nmake web\n```',
      team(['api', 'scope: api/'], ['web', 'scope: web/']),
    );
    const { tasks } = check(text).graph;
    assert.deepEqual(
      tasks.map(({ scripts }) => scripts.map(({ code }) => code)),
      [['make api'], ['make web']],
    );
    assert.match(slice(text, tasks[0].body), /^## Workstream[^]*make api\n```\n\n$/);
  });

  const tasks = ['a/1', 'b/2', 'a/3', 'c/4', 'c/5'].map((path) => [
    path.at(-1),
    `Create ${path}.ts`,
  ]);
  const lanes = team(
    ['a', 'scope: a/', 'blocks: [b]'],
    ['b', 'scope: b/'],
    ['c', 'scope: c/', 'blocked_by: b'],
  );

  it('assigns tasks by scope, runs each workstream in order, and waits for its blockers', () => {
    const text = plan(...tasks.map((each) => task(...each)), lanes);
    assert.deepEqual(pick(text, 'tasks'), [['1', '3'], ['2'], ['4', '5']]);
    assert.deepEqual(pick(text, 'blockedBy'), [[], ['a'], ['b']]);
    assert.deepEqual(check(text).edges, ['2>3 declared', '3>1 order', '4>2 declared', '5>4 order']);
  });

  it('still waits for the blockers of a workstream that is done', () => {
    const text = plan(...tasks.map(([id, file]) => task(id, file, id === '2' ? DONE : '')), lanes);
    assert.ok(check(text).edges.includes('4>3 declared'));
  });

  it('keeps plan order within a workstream whose task waits for a later one elsewhere', () => {
    const text = plan(
      task(1, 'Create a/1.ts', '> 3'),
      task(2, 'Create a/2.ts'),
      task(3, 'Create b/3.ts'),
      team(['a', 'scope: a/'], ['b', 'scope: b/']),
    );
    assert.deepEqual(check(text).edges, ['1>3 declared', '2>1 order']);
  });

  it('takes listed tasks by id, by range and by group', () => {
    const text = plan(
      ...['1', '1.1', '1.10'].map((id) => task(id).slice(id === '1' ? 1 : 0)),
      ...[2, 3, 4].map((id) => task(id).slice(1)),
      team(['a', 'scope: a/', 'tasks: [Task 1]'], ['b', 'scope: b/', 'tasks: 2-4']),
    );
    assert.deepEqual(pick(text, 'tasks'), [
      ['1.1', '1.10'],
      ['2', '3', '4'],
    ]);
  });

  it('runs six workstreams in two waves, at most four at once', () => {
    const six = [...'abcdef'].map((id, i) => [
      id,
      `scope: ${id}/`,
      `blocked_by: [${i > 3 ? 'a' : ''}]`,
    ]);
    const { graph, marks } = check(plan(team(...six)), {
      config: 'concurrency: {maxParallelSubagents: 8}',
    });
    assert.deepEqual([marks, graph.concurrency], [[], 4]);
    assert.deepEqual(graph.tiers, [[...'abcd'], [...'ef']]);
  });

  it('may be wrapped in team, and use name for id', () => {
    const items = ['  - { name: a, scope: a/ }', '  - { name: b, scope: b/ }'];
    for (const wrapper of ['team:', 'team:\n  workstreams:']) {
      assert.deepEqual(pick(plan(block('mode: team', wrapper, ...items)), 'id'), ['a', 'b']);
    }
  });

  for (const [scope, paths] of [
    ['src/a.ts, ./lib/', ['src/a.ts', 'lib/']],
    ['[api, "web/{a,b}.ts", "**/*.css"]', ['api', 'web/a.ts', 'web/b.ts', '**/*.css']],
    ['docs', ['docs']],
    ['docs/User Guide.md', ['docs/User Guide.md']],
    ['The routes (src/api/) and `README.md`.', ['src/api/', 'README.md']],
    ['src/a.ts src/b.ts', ['src/a.ts', 'src/b.ts']],
    ['all the docs and/or the UI', []],
    ['backend', []],
    ['[TBD]', []],
    ['[]', []],
  ]) {
    it(`reads the scope ${scope}`, () => {
      const text = plan(team(['a', `scope: ${scope}`], ['z', 'scope: z.txt']));
      const { graph, marks } = check(text, { disk: ['docs/a.md'] });
      const unknown = paths.length === 0;
      assert.deepEqual(graph.workstreams[0].scope, paths);
      assert.equal(graph.workstreams[0].isolation, unknown ? 'worktree' : 'in-process');
      assert.deepEqual(marks, unknown ? [`unknown-scope ${scope}`] : []);
    });
  }
});

describe('a solo plan', () => {
  it('runs its tasks one at a time, with one pull request', () => {
    const solo = block('mode: solo', 'pr_strategy: one-per-workstream');
    const { graph, edges, marks } = check(
      plan(task(1, 'Modify a.ts'), task(2, 'Modify a.ts'), solo),
    );
    assert.deepEqual([edges, marks], [['2>1 order'], []]);
    assert.deepEqual([graph.mode, graph.concurrency, graph.prStrategy], ['solo', 1, 'bundled']);
  });

  it('with no tasks is the task plan', () => {
    const { graph, marks } = check(plan('```sh\nmake\n```', block('mode: solo')));
    const [{ id, name, scripts }, ...others] = graph.tasks;
    assert.deepEqual([id, name, others, marks], ['plan', 'A plan', [], []]);
    assert.deepEqual(scripts, [{ language: 'sh', code: 'make' }]);
  });
});
