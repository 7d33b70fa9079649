import assert from 'node:assert/strict';
import { withSequential, withSetting, withSetup } from '../../../../src/engine/plan/config/edit';
import { parseConfig } from '../../../../src/engine/plan/config/parse-config';

describe('editing the config', () => {
  it('starts a new file', () => {
    assert.equal(withSetup('', 'npm ci'), 'configVersion: 1\nplanloom:\n  setup: npm ci\n');
  });

  it("keeps comments, other tools' keys, a BOM and CRLF", () => {
    const text = '\uFEFF# Ours\r\npreset: go # theirs\r\nplanloom:\r\n  retries: 1\r\n';
    assert.equal(withSetup(text, 'make'), `${text}  setup: make\r\n`);
  });

  it('quotes a command that YAML would misread', () => {
    const command = 'echo a: b # c && [x]';
    assert.equal(parseConfig(withSetup('planloom:\n', command)).config.planloom.setup, command);
  });

  it('adds each sequence once, with ids as they are spelt', () => {
    const first = withSequential(
      'planloom: { sequential: [{ plan: a.md, tasks: [1.10, 01] }] }',
      'b.md',
      ['2', '1.10'],
    );
    assert.deepEqual(parseConfig(first).config.planloom.sequential, [
      { plan: 'b.md', tasks: [2, '1.10'] },
      { plan: 'a.md', tasks: ['1.10', '01'] },
    ]);
    assert.equal(withSequential(first, 'b.md', ['2', '1.10']), first);
  });

  it('loses nothing that an alias or a merge key brought in', () => {
    const base = 'base: &base { retries: 2, sequential: [{ plan: a.md, tasks: [1, 2] }] }\n';
    for (const text of [`${base}planloom: *base\n`, `${base}planloom: { <<: *base }\n`]) {
      const { planloom } = parseConfig(withSequential(text, 'b.md', ['3', '4'])).config;
      assert.equal(planloom.retries, 2);
      assert.deepEqual(planloom.sequential.map(({ plan }) => plan).sort(), ['a.md', 'b.md']);
    }
  });

  it("follows the file's indentation", () => {
    const text = 'planloom:\n    sequential:\n    - plan: a.md\n      tasks: [1, 2] # why\n';
    assert.equal(
      withSequential(`${text}other: 007`, 'b.md', ['3', '4']),
      `${text}    - plan: b.md\n      tasks: [3, 4]\nother: 007`,
    );
  });

  for (const text of [
    '# Only a comment',
    '---\n',
    '{}',
    '\uFEFFconfigVersion: 1',
    '{"configVersion": 1, "planloom": {"retries": 1,}}',
    'planloom: # later\nbudgets: {}\n',
    'planloom:\n  setup: |\n    a\n    b\n  sequential:\n  # a comment\n  retries: 1\n\n# more\nx: 1\n...\n',
    'planloom:\n  verify: |\n    a\n    b',
    'planloom:\r\n  sequential: []\r\n  worktrees:\r\n    keep: [a]\r\n    # why\r\n',
  ]) {
    it(`changes only what was asked in ${JSON.stringify(text)}`, () => {
      const { config } = parseConfig(text);
      const [setup, plan] = ['one, two\n\nthree', 'a, b: c.md'];
      Object.assign(config.planloom, { setup, sequential: [{ plan, tasks: [1, 'A'] }] });
      const edited = withSequential(withSetup(text, setup), plan, ['1', 'A']);
      assert.deepEqual(parseConfig(edited), { config, diagnostics: [] });
    });
  }

  for (const [text, path, value, edited] of [
    [
      'budgets:\n  perRunUSD: 1 # low\n',
      'budgets.perRunUSD',
      5,
      'budgets:\n  perRunUSD: 5 # low\n',
    ],
    [
      'planloom:\n  retries: 1\n',
      'planloom.worktrees.root',
      '../w',
      'planloom:\n  retries: 1\n  worktrees:\n    root: ../w\n',
    ],
    [
      'planloom:\n  worktrees:\n    keep:\n    - a # why\n',
      'planloom.worktrees.keep',
      ['a', 'b'],
      'planloom:\n  worktrees:\n    keep:\n    - a # why\n    - b\n',
    ],
    [
      'planloom:\n  worktrees:\n    keep:\n    - a\n',
      'planloom.worktrees.keep',
      ['b'],
      'planloom:\n  worktrees:\n    keep:\n     [b]\n',
    ],
    [
      'x: &x { worktrees: { keep: [a] } }\nplanloom:\n  <<: *x\n',
      'planloom.worktrees.root',
      'w',
      'x: &x { worktrees: { keep: [a] } }\nplanloom:\n  <<: *x\n  worktrees:\n    keep: [a]\n    root: w\n',
    ],
  ] as const) {
    it(`sets ${path} in ${JSON.stringify(text)}`, () => {
      assert.equal(withSetting(text, path.split('.'), value), edited);
    });
  }

  it('refuses a value that the config cannot hold', () => {
    assert.throws(() => withSetting('', ['planloom', 'retries'], -1), /retries must be/);
  });

  it('refuses a config that has errors', () => {
    assert.throws(
      () => withSetup('planloom: 3', 'make'),
      /guardrail.config.yaml:1:11: planloom must be/,
    );
  });
});
