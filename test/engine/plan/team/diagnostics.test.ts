import assert from 'node:assert/strict';
import { Ajv } from 'ajv';
import { MODE_SCHEMA } from '../../../../src/engine/plan/team/block';
import { block, check, fixed, plan, task, team } from '../plans';

const lane = (id, ...keys) => [id, `scope: [${id}/]`, ...keys];
const five = [...'abcde'].map((id) => lane(id));

describe('Execution Mode diagnostics', () => {
  it('rest on a valid schema', () => {
    assert.equal(new Ajv().validateSchema(MODE_SCHEMA), true);
  });

  for (const [fault, sections, mark] of [
    ['bad YAML', [block('mode: team', 'mode: solo')], 'mode-syntax mode'],
    ['an unquoted glob', [team(['a', 'scope: *.md'])], 'mode-syntax *.md'],
    ['an empty block', [block()], 'mode-schema ## Execution Mode'],
    ['no mode', [block('pr_strategy: bundled')], 'mode-schema pr_strategy: bundled'],
    ['a wrong mode', [block('mode: teem')], 'mode-schema teem'],
    ['no workstreams', [block('mode: team')], 'mode-schema team'],
    ['no scope', [team(lane('a'), ['b'])], 'mode-schema id: b'],
    ['no id', [block('mode: team', 'workstreams:', '- scope: a/')], 'mode-schema scope: a/'],
    ['a wrong key', [team(lane('a', 'blockedBy: []'))], 'mode-schema blockedBy'],
    ['a repeated id', [team(lane('a'), ['"a"', 'scope: b/'])], 'mode-schema "a"'],
    ['a dangling blocked_by', [team(lane('a', 'blocked_by: [zz]'))], 'unknown-workstream zz'],
    ['a dangling blocks', [team(lane('a', 'blocks: zz'))], 'unknown-workstream zz'],
    ['a cycle', [team(lane('a', 'blocked_by: [b]'), lane('b', 'blocked_by: [a]'))], 'cycle b'],
    ['five in a wave', [team(...five)], 'wave-too-large e'],
    ['a shared path', [team(lane('a'), ['b', 'scope: [b/, A/x.ts]'])], 'scope-overlap A/x.ts'],
    [
      'an unknown task',
      [task(1, 'Create a/a.ts'), team(lane('a'), lane('b', 'tasks: [7]'))],
      'unknown-task 7',
    ],
    [
      'a task listed twice',
      [task(1), team(lane('a', 'tasks: [1]'), lane('b', 'tasks: [Task 1]'))],
      'mode-schema Task 1',
    ],
    [
      'a task in no scope',
      [task('1: A', 'Create x.ts'), team(lane('a'), lane('b'))],
      'unassigned-task ### Task 1: A',
    ],
    [
      'a task in two scopes',
      [task('1: A', 'Create a/a.ts', 'Create b/b.ts'), team(lane('a'), lane('b'))],
      'unassigned-task ### Task 1: A',
    ],
    [
      'a stray write',
      [task(1, 'Create a/a.ts', 'Create x.ts'), team(lane('a'), lane('b'))],
      'out-of-scope x.ts',
    ],
    [
      'a scope outside the repository',
      [team(lane('a'), ['b', 'scope: [b/, ../c/]'])],
      'path-outside-repo ../c/',
    ],
  ]) {
    it(`mark the token at fault for ${fault}`, () => {
      const text = plan('Émoji 🎉', ...sections);
      assert.deepEqual(check(text).marks, [mark]);
      assert.deepEqual(check(`\uFEFF${text.replaceAll('\n', '\r\n')}`).marks, [mark]);
    });
  }

  it('show the path of a cycle among workstreams, and no other workstream', () => {
    const text = plan(team(lane('a', 'blocks: [b, c]'), lane('b', 'blocks: [a]'), lane('c')));
    assert.match(check(text).errors.join(), /^Dependency cycle: a → b → a\./);
  });

  it('find a cycle that runs through both depends_on and blocked_by', () => {
    const lanes = team(lane('a'), lane('b', 'blocked_by: [a]'));
    const text = plan(task(1, 'Create a/a.ts', '> Task 2'), task(2, 'Create b/b.ts'), lanes);
    const { marks, diagnostics } = check(text);
    assert.deepEqual(marks, ['cycle Task 2']);
    assert.deepEqual(
      diagnostics[0].related.map(({ message }) => message),
      ['workstream b is blocked by a'],
    );
  });

  it('allow a shared path between workstreams that are ordered through another', () => {
    const lanes = [lane('a'), lane('b', 'blocked_by: a'), ['c', 'scope: a/', 'blocked_by: b']];
    assert.deepEqual(check(plan(team(...lanes))).errors, []);
  });

  it('refuse an alias bomb', () => {
    const levels = Array.from(
      { length: 20 },
      (_, i) => `x${i + 1}: &x${i + 1} [${Array(9).fill(`*x${i}`)}]`,
    );
    const { errors } = check(plan(block('mode: solo', 'x0: &x0 [a]', ...levels)));
    assert.match(errors.join(), /^The aliases here expand to too much data/);
  });

  it('refuse endless braces', () => {
    const scope = `"a/${'{a,b}'.repeat(40)}"`;
    assert.deepEqual(check(plan(team(['a', `scope: ${scope}`], lane('b')))).marks, [
      `too-large ${scope}`,
    ]);
  });
});

describe('Execution Mode quick fixes', () => {
  const overlapping = (...keys) =>
    plan(team(lane('z'), lane('a'), ['b', ...keys, 'scope: a/b.ts']));

  for (const [before, after] of [
    [[], ['blocked_by: [a]']],
    [['blocked_by:'], ['blocked_by: [a]']],
    [['blocked_by: [] # none yet'], ['blocked_by: [a] # none yet']],
    [['blocked_by: z'], ['blocked_by: [z, a]']],
    [['blocked_by: [z]'], ['blocked_by: [z, a]']],
    [
      ['blocked_by:', '  - z # first'],
      ['blocked_by:', '  - z # first', '  - a'],
    ],
  ]) {
    it(`add blocked_by to "${before.join(' ')}"`, () => {
      assert.equal(fixed(overlapping(...before), 'scope-overlap'), overlapping(...after));
    });
  }

  it('add blocked_by to a workstream on one line', () => {
    const inline = (keys) =>
      plan(block('mode: team', `workstreams: [{id: a, scope: a/}, {id: b${keys}, scope: a/}]`));
    assert.equal(fixed(inline(''), 'scope-overlap'), inline(', blocked_by: [a]'));
  });

  it('offer the nearest value, key and workstream', () => {
    const pair = (key) => plan(team(lane('api'), lane('web'), lane('docs', key)));
    assert.equal(fixed(pair('isolation: work-tree'), 'mode-schema'), pair('isolation: worktree'));
    assert.equal(fixed(pair('blocked-by: []'), 'mode-schema'), pair('blocked_by: []'));
    assert.equal(fixed(pair('blocks: [wbe]'), 'unknown-workstream'), pair('blocks: [web]'));
  });

  it('remove an edge of a cycle from both of its ends', () => {
    const text = plan(
      team(lane('a', 'blocked_by: [b]', 'blocks: [b]'), lane('b', 'blocks:', '  - a')),
    );
    const expected = plan(team(lane('a', 'blocked_by: []', 'blocks: [b]'), lane('b', 'blocks:')));
    assert.equal(fixed(text, 'cycle'), expected);
  });

  it('sequence a large wave without overfilling the next', () => {
    const later = [...'fghi'].map((id) => lane(id, 'blocked_by: [a]'));
    const { graph, marks } = check(fixed(plan(team(...five, ...later)), 'wave-too-large'));
    assert.deepEqual([marks, graph.tiers], [[], [[...'abcd'], [...'efgh'], ['i']]]);
  });

  it('assign a task without unassigning the others, and widen a scope', () => {
    const tasks = [task(1, 'Create x.ts'), task(2, 'Create a/a.ts'), task(3, 'Create b/b.ts')];
    assert.equal(
      fixed(plan(...tasks, team(lane('a'), lane('b'))), 'unassigned-task'),
      plan(...tasks, team(['a', 'tasks: [1, 2]', 'scope: [a/, x.ts]'], lane('b'))),
    );
    assert.equal(
      fixed(plan(...tasks, team(lane('a', 'tasks: [1, 2]'), lane('b'))), 'out-of-scope'),
      plan(...tasks, team(['a', 'scope: [a/, x.ts]', 'tasks: [1, 2]'], lane('b'))),
    );
  });
});
