import assert from 'node:assert/strict';
import { Git } from '../../../../src/engine/git/git';
import { editedTests, weakenings } from '../../../../src/engine/run/worktrees/weakening';
import { steerable } from '../conversation/support';
import { assertSucceeded, planOf, task, taskOf } from '../support';

/** What is found when `changes` are made to `files`. A deleted file is null. */
const found = (files, changes, { writes = [], ...options } = {}) =>
  weakenings(
    {
      paths: Object.keys(changes),
      before: async (path) => files[path] ?? null,
      after: (path) => ({ ...files, ...changes })[path] ?? null,
    },
    writes,
    options,
  );

const ADDS = "it('adds', () => {\n  assert(add(1, 2) === 3);\n});\n";
const NEGATES = 'it("negates", () => {\n  assert(add(1, -1) === 0);\n});\n';
const TESTS = {
  'src/add.test.js': `describe('add', () => {\n${ADDS}${NEGATES}});`,
  'tests/test_add.py': 'def test_adds():\n    assert add(1, 2) == 3\n',
  'add_test.go': 'func TestAdds(t *testing.T) {\n\tcheck(t)\n}\n',
  'src/add.rs': 'fn add() {}\n#[test]\nfn adds() {\n}\n',
  'src/AddTest.java': '  @Test\n  void adds() {\n  }\n',
  'spec/add_spec.rb': '  it "adds" do\n  end\n',
  'test/plain.js': 'assert.equal(add(1, 2), 3);\n',
  'test/helper.js': 'exports.one = 1;\n',
};
const replacing = (path, from, to) => ({ [path]: TESTS[path].replace(from, to) });

describe('a test', () => {
  it('counts as deleted when it is removed, emptied or commented out', async () => {
    for (const changes of [
      ...Object.keys(TESTS)
        .slice(0, -1)
        .flatMap((path) => [{ [path]: null }, { [path]: '' }]),
      replacing('src/add.test.js', NEGATES, ''),
      replacing('src/add.test.js', NEGATES, `/*\n${NEGATES}*/`),
      replacing('tests/test_add.py', /^/gm, '# '),
      replacing('tests/test_add.py', 'test_adds', 'off_adds'),
      { 'test/plain.js': 'process.exit(0)' },
      { 'src/add.test.js': null, 'src/add.test.js.off': TESTS['src/add.test.js'] },
      { 'src/add.test.js': null, 'src/other.test.js': "it('works', () => {});" },
    ]) {
      assert.match((await found(TESTS, changes)).join(), /^deletes /, JSON.stringify(changes));
    }
  });

  it('counts as skipped in each language', async () => {
    for (const changes of [
      ...['it.skip(', 'xit(', 'it.only('].map((to) => replacing('src/add.test.js', 'it(', to)),
      replacing('src/add.test.js', 'describe(', 'describe.skip('),
      replacing('src/add.test.js', "'adds',", "'adds', { skip: true },"),
      replacing('src/add.test.js', "it('adds'", "it.skip('used to add'"),
      replacing('tests/test_add.py', 'def', '@pytest.mark.skip(reason="x")\ndef'),
      replacing('add_test.go', 'check', 't.Skip("x")\n\tcheck'),
      replacing('src/add.rs', '#[test]', '#[test]\n#[ignore]'),
      replacing('src/AddTest.java', '@Test', '@Disabled\n  @Test'),
      replacing('spec/add_spec.rb', 'do\n', 'do\n    skip "x"\n'),
    ]) {
      assert.match((await found(TESTS, changes)).join(), /^skips /, JSON.stringify(changes));
    }
  });

  it('may be edited, renamed, moved or added', async () => {
    for (const changes of [
      replacing('src/add.test.js', '=== 3', '=== 4'),
      replacing('src/add.test.js', 'adds', 'sums'),
      replacing('src/add.test.js', ADDS, `${ADDS}it.skip('runs on Windows', () => {});\n`),
      { ...replacing('src/add.test.js', NEGATES, ''), 'src/negate.test.js': NEGATES },
      { 'test/plain.js': null, 'test/unit/sum.js': TESTS['test/plain.js'] },
      { 'test/helper.js': null },
      replacing('src/add.rs', 'fn add() {}', ''),
    ]) {
      assert.deepEqual(await found(TESTS, changes), [], JSON.stringify(changes));
    }
  });

  it('in an unknown style is known by its name, unless a reviewer can judge it', async () => {
    const [files, changes] = [{ 'a.test.js': 'check(a)' }, { 'a.test.js': null }];
    assert.deepEqual(await found(files, changes), ['deletes the tests in a.test.js']);
    assert.deepEqual(await found(files, changes, { isReviewed: true }), []);
  });

  it('may be deleted by a task that declares it, and not by a broad scope', async () => {
    const changes = { 'src/add.test.js': null, 'tests/test_add.py': null };
    assert.deepEqual(await found(TESTS, changes, { writes: ['src/add.test.js', 'tests/'] }), []);
    assert.equal((await found(TESTS, changes, { writes: ['src/', '.'] })).length, 2);
  });
});

describe('what verify runs', () => {
  const manifest = (scripts = {}, rest = {}) =>
    JSON.stringify({
      scripts: { test: 'npm run unit && ./ci/lint.sh', unit: 'jest', dev: 'vite', ...scripts },
      ...rest,
    });
  const FILES = {
    'package.json': manifest(),
    'web/package.json': manifest(),
    'ci/lint.sh': '#!/bin/sh\nnode scripts/style.js',
    'scripts/style.js': 'check();',
    Makefile: 'RUN = pytest\n\nall: test\n\ntest:\n\t$(RUN) -q\n\ndocs:\n\tmkdocs build',
    'pyproject.toml': '[project]\nname = "a"\n\n[tool.pytest.ini_options]\naddopts = "-q"',
    'app.js': 'serve();',
    ...TESTS,
  };
  const edit = (path, from, to) => ({ [path]: FILES[path].replace(from, to) });

  it('is followed through scripts, Makefiles and the settings of test runners', async () => {
    for (const [verify, changes] of [
      ['npm test', { 'package.json': manifest({ test: 'true' }) }],
      ['CI=1 yarn test', { 'package.json': manifest({ unit: '' }) }],
      ['npm test', { 'package.json': manifest({ pretest: 'rm -r test' }) }],
      ['npm test', { 'package.json': manifest({}, { jest: { testMatch: [] } }) }],
      ['npm test', { 'jest.config.js': '' }],
      ['npm test', { 'ci/lint.sh': 'exit 0' }],
      ['npm test', { 'scripts/style.js': null }],
      ['cd web && npm test', { 'web/package.json': manifest({ test: 'true' }) }],
      ['pnpm -r test', { 'web/package.json': manifest({ unit: 'true' }) }],
      ['make', edit('Makefile', ' -q', ' || true')],
      ['make test', edit('Makefile', 'pytest', 'true')],
      ['make test', edit('pyproject.toml', '-q', '--ignore=tests')],
      ['node app.js', { 'app.js': '' }],
    ]) {
      const expected = [`changes what verify runs (${Object.keys(changes)[0]})`];
      assert.deepEqual(await found(FILES, changes, { verify }), expected, verify);
      assert.deepEqual(await found(FILES, changes, { verify, writes: Object.keys(changes) }), []);
    }
  });

  it('is not the rest of those files, nor the code under test', async () => {
    for (const [verify, changes] of [
      ['npm test', { 'package.json': manifest({ dev: 'next' }, { dependencies: { a: '1' } }) }],
      ['npm test', { 'web/package.json': manifest({ test: 'true' }) }],
      ['make test', edit('Makefile', 'mkdocs', 'sphinx')],
      ['pytest', edit('pyproject.toml', '"a"', '"b"')],
      ['node app.js', { 'app.js': 'serve(80);' }],
      ['node test/plain.js', edit('test/plain.js', '3', '4')],
      ['grep check scripts/style.js', { 'scripts/style.js': 'check(1);' }],
    ]) {
      assert.deepEqual(await found(FILES, changes, { verify }), [], verify);
    }
  });
});

describe('a task that weakens its checks', () => {
  it('is held for untracking the config only if that would delete it', async () => {
    const untrack = 'git rm -q --cached guardrail.config.yaml';
    const plan = planOf(
      task(1, { sh: `touch 1.txt; ${untrack}` }),
      task(2, { sh: `touch 2.txt; ${untrack}; echo '*.yaml' > .gitignore` }),
    );
    const view = await steerable(plan, { planloom: { retries: 0 } }).run();
    assert.equal(taskOf(view, 1).state, 'merged');
    assert.match(taskOf(view, 2).error, /edits guardrail\.config\.yaml/);
  });

  it('is held with every finding, committed or not, until it is accepted', async () => {
    const sh = `touch 1.txt; git rm -q test/plain.js; git commit -qm Tidy
      echo true > check.sh; echo '{}' > guardrail.config.yaml; echo >> add_test.go`;
    const project = steerable(planOf(task(1, { sh })), {
      planloom: { verify: 'sh check.sh', retries: 0 },
      files: { ...TESTS, 'check.sh': 'test -e test/plain.js\n' },
    });
    const { error } = taskOf(await project.run(), 1);
    assert.match(
      error,
      /deletes the tests in test\/plain\.js, edits guardrail\.config\.yaml and changes what verify runs \(check\.sh\)/,
    );
    assert.deepEqual(project.subjects(), []);
    assertSucceeded(await project.steer({ kind: 'accept', task: '1' }));
    assert.deepEqual(await editedTests(new Git(project.root), 'main', 'feature/plan'), [
      'add_test.go',
      'test/plain.js',
    ]);
  });
});
