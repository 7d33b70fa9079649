import assert from 'node:assert/strict';
import { applyEdits } from '../../../../src/engine/base/text';
import { checkPlan } from '../../../../src/engine/plan/check';
import { critiquePlan } from '../../../../src/engine/plan/critique/critique-plan';
import { block, check, contextOf, DONE, fixed, plan, task, team } from '../plans';

function critique(text, options) {
  const context = contextOf(options);
  const result = critiquePlan(checkPlan(text, context), context);
  return { ...result, after: (edit) => applyEdits(text, result[edit].edits) };
}

const api = task('1: Add the API', 'Create api/a.ts', '> none');
const web = task('2: Add the page', 'Create web/b.ts', '> none');
const lanes = (text) => check(text).graph.workstreams.map((w) => [w.wave, ...w.tasks].join(' '));
const oneAgent = { config: 'concurrency: {maxParallelSubagents: 1}' };

describe('the critique', () => {
  it('keeps a team whose workstreams are disjoint, and says what it gains', () => {
    const result = critique(plan(api, web, team(['api', 'scope: api/'], ['web', 'scope: web/'])));
    assert.deepEqual([result.verdict, result.fix, result.toTeam], ['keep', null, null]);
    assert.match(result.reasons.join(' '), /share no path.*about 1 round and solo takes 2/);
  });

  it('says that overlap means not a team', () => {
    const result = critique(plan(team(['a', 'scope: src/'], ['b', 'scope: src/b.ts'])));
    assert.equal(result.verdict, 'go-solo');
    assert.match(result.reasons[0], /a and b share src\/b\.ts/);
    const solo = check(result.after('fix'));
    assert.deepEqual([solo.graph.mode, solo.marks], ['solo', []]);
  });

  it('finds overlap in the tasks of workstreams whose scopes are unknown', () => {
    const text = plan(
      task(1, 'Modify a.ts'),
      task(2, 'Modify a.ts'),
      team(['a', 'scope: the core', 'tasks: [1]'], ['b', 'scope: the rest', 'tasks: [2]']),
    );
    assert.match(critique(text).summary, /write the same files/);
  });

  for (const [cause, text, options] of [
    ['only one workstream', plan(api, web, team(['all', 'scope: [api/, web/]']))],
    ['waits for the one', plan(team(['a', 'scope: a/'], ['b', 'scope: b/', 'blocked_by: [a]']))],
    ['only one agent', plan(team(['a', 'scope: a/'], ['b', 'scope: b/'])), oneAgent],
  ]) {
    it(`says that no gain means solo: ${cause}`, () => {
      const result = critique(text, options);
      assert.equal(result.verdict, 'go-solo');
      assert.match(result.reasons[0], new RegExp(cause));
      assert.deepEqual(check(text, options).marks, ['team-no-gain team']);
      assert.equal(fixed(text, 'team-no-gain', /solo/, options), result.after('fix'));
    });
  }

  it('says that disjoint groups could be a team, and keeps the rest of the block', () => {
    const text = plan(api, web, block('mode: solo # for now', 'pr_strategy: bundled'));
    const result = critique(text);
    assert.deepEqual([result.verdict, result.toSolo], ['go-team', null]);
    assert.deepEqual(check(text).marks, ['solo-could-be-team solo']);
    assert.equal(fixed(text, 'solo-could-be-team'), result.after('fix'));
    assert.equal(
      result.after('fix'),
      plan(
        api,
        web,
        block(
          'mode: team # for now',
          'pr_strategy: bundled',
          'workstreams:',
          ...['  - id: add-api', '    scope: [api/a.ts]', '    isolation: worktree'],
          '    tasks: [1]',
          ...['  - id: add-page', '    scope: [web/b.ts]', '    isolation: worktree'],
          '    tasks: [2]',
        ),
      ),
    );
  });

  it('puts shared set-up and a final check in waves of their own', () => {
    const text = plan(
      task(1, 'Create lib.ts', '> none'),
      task(2, 'Create a.ts', '> 1'),
      task(3, 'Create b.ts', '> 1'),
      task(4, 'Modify a.ts', '> 2'),
      task(5),
      block('mode: solo'),
    );
    const asTeam = critique(text).after('toTeam');
    assert.deepEqual(lanes(asTeam), ['0 1', '1 2 4', '1 3', '2 5']);
    assert.deepEqual(check(asTeam).marks, []);
  });

  it('packs many groups into four workstreams, and leaves out what is done', () => {
    const tasks = [1, 2, 3, 4, 5, 6].map((id) => task(id, `Create ${id}.ts`, '> none'));
    const asTeam = critique(plan(...tasks, task(7, 'Create 7.ts', DONE))).after('toTeam');
    assert.deepEqual(lanes(asTeam), ['0 1 5', '0 2 6', '0 3', '0 4']);
    assert.deepEqual(check(asTeam).marks, []);
  });

  it("gives back the user's own team after a switch to solo", () => {
    const text = plan(api, web, team(['back', 'scope: api/'], ['front', 'scope: web/']));
    assert.equal(critique(critique(text).after('toSolo')).after('toTeam'), text);
  });

  it('never replaces workstreams that would not be a valid team, and says what is wrong', () => {
    const stale = team(['a', 'scope: .'], ['b', 'scope: .']).replace('team', 'solo');
    const { toTeam, modes } = critique(plan(api, web, stale));
    assert.equal(toTeam, null);
    assert.match(modes[2].whyNot, /would have an error.*a and b/);
  });

  it("keeps the user's workstreams word for word, and adds one for a task outside them", () => {
    const docs = task('3: Write docs', 'Create docs/c.md', '> none');
    const added = '{ id: write-docs, scope: [docs/c.md], isolation: worktree, tasks: [3] }';
    const listed = [
      'workstreams:',
      '  # Mine',
      '  - id: back',
      '    scope: api/',
      '    subagent_type: dba',
      '  - id: front',
      '    blocked_by: [back]',
      '    scope: web/ # later',
    ];
    const inline = ['workstreams: [{ id: back, scope: api/ }, { id: front, scope: web/ }]'];
    for (const [lines, insertion] of [
      [listed, `\n  - ${added}`],
      [inline, `, ${added}`],
    ]) {
      const asTeam = critique(plan(api, web, docs, block('mode: solo', ...lines))).after('toTeam');
      assert.equal(
        asTeam.replace(insertion, ''),
        plan(api, web, docs, block('mode: team', ...lines)),
      );
      assert.equal(lanes(asTeam).at(-1), '0 3');
    }
  });

  it('keeps the comments of a block that it has to rewrite', () => {
    const text = plan(api, web, block('mode: solo # for now', 'workstreams: []'));
    assert.match(critique(text).after('toTeam'), /# for now\nmode: team\n/);
  });

  it('has a way back from solo, unless the section holds more than the mode', () => {
    for (const text of [plan(api, web), plan(api, web).replaceAll('\n', '\r\n')]) {
      const solo = critique(text).after('toSolo');
      const [{ mode, fix }] = critique(solo).modes;
      assert.deepEqual([mode, applyEdits(solo, fix.edits).trimEnd()], ['graph', text.trimEnd()]);
    }
    const [kept] = critique(plan(api, web, block('mode: solo', 'pr_strategy: bundled'))).modes;
    assert.deepEqual([kept.fix, /holds more than the mode/.test(kept.whyNot)], [null, true]);
  });

  it('offers no graph to a plan whose one line of prose leaves it sequential', () => {
    const text = '## Task 1: A\n## Task 2: B\nDepends on: Task 1\n## Task 3: C\n## Task 4: D\n';
    assert.deepEqual(critique(text).modes[0], { mode: 'sequential', fix: null, whyNot: null });
  });

  it('says so where only a guess at the order rules out a team', () => {
    const { modes, reasons } = critique(
      plan(task('1: Apples', 'Create a/a.ts'), task('2: Pears', 'Create b/b.ts')),
    );
    assert.match(modes[2].whyNot, /Task 2 .* Task 1, so their order is kept/);
    assert.equal(reasons[0], modes[2].whyNot);
    assert.match(reasons[1], /planloom plan --from plans\/a\.md/);
  });

  it('switches a plan in any of the ways that a block is written', () => {
    for (const section of [
      '',
      '````text\nnever closed',
      '## Execution Mode\nmode: solo\n\nThat is all.',
      '```yaml\n## Execution Mode\nmode: solo\n```',
      block('{ mode: solo }'),
      block('  mode: solo'),
    ]) {
      const asTeam = critique(plan(api, web, section).replaceAll('\n', '\r\n')).after('toTeam');
      assert.deepEqual(lanes(asTeam), ['0 1', '0 2'], section);
      assert.doesNotMatch(asTeam, /[^\r]\n/);
    }
  });

  it('keeps a graph that already runs side by side, and offers both switches', () => {
    const result = critique(plan(api, web));
    assert.equal(result.verdict, 'keep');
    assert.equal(check(result.after('toSolo')).graph.mode, 'solo');
    assert.equal(check(result.after('toTeam')).graph.mode, 'team');
  });

  it('keeps solo, with no team to offer, when every task writes one file', () => {
    const text = plan(task(1, 'Create a.ts'), task(2, 'Modify a.ts'), block('mode: solo'));
    const { verdict, toTeam } = critique(text);
    assert.deepEqual([verdict, toTeam, check(text).marks], ['keep', null, []]);
  });

  it('suggests no team where one task imports what another makes', () => {
    const user = task(
      2,
      'Create web/b.ts',
      "```ts\nimport { get } from '../api/a';\n```",
      '> none',
    );
    assert.equal(critique(plan(api, user, block('mode: solo'))).toTeam, null);
  });

  it('suggests no team where the config allows one agent', () => {
    const text = plan(api, web, block('mode: solo'));
    assert.deepEqual([critique(text, oneAgent).verdict, check(text, oneAgent).marks], ['keep', []]);
  });

  it('withholds its verdict and its edits from a block that cannot be read', () => {
    const { summary, toSolo, toTeam } = critique(plan(api, web, block('mode: [')));
    assert.match(summary, /1 error/);
    assert.deepEqual([toSolo, toTeam], [null, null]);
  });
});
