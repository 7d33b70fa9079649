import assert from 'node:assert/strict';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { applyEdits, slice } from '../../../../src/engine/base/text';
import {
  configSchema,
  defaultConfig,
  parseConfig,
} from '../../../../src/engine/plan/config/parse-config';

const problems = (text) =>
  parseConfig(text).diagnostics.map(({ code, span, message }) => [
    code,
    slice(text, span),
    message,
  ]);

const FULL = `configVersion: 1
concurrency:
  maxParallelSubagents: 5 # a comment
budgets: { perRunUSD: 10, perSubagentUSD: null }
planloom:
  agent: mine
  agents:
    mine: { command: [my-agent, --turns, 3] }
  setup: npm ci
  worktrees:
    keep:
      - node_modules
      - café 🎉
  sequential: [{ plan: docs/plan.md, tasks: [2, 1.10, 3a] }]
`;

const SAVED_AS = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'a BOM': (text) => `\uFEFF${text}`,
  'trailing spaces': (text) => text.replaceAll('\n', ' \t\n'),
  'non-breaking spaces': (text) => text.replaceAll(' ', '\u00A0'),
  'accents and emoji above': (text) => `# Réglages 👩‍💻\n${text}`,
  'document markers': (text) => `---\n${text}...\n`,
  'no last line ending': (text) => text.trimEnd(),
};

describe('the config', () => {
  it('has a valid schema', () => {
    assert.ok(new Ajv({ allowUnionTypes: true }).compile(configSchema));
  });

  it('takes its defaults from the schema, with or without a file', () => {
    const expected = {
      configVersion: 1,
      concurrency: {
        maxParallelSubagents: 3,
        perSubagentTimeoutMs: 1_800_000,
        assumeIndependentWithoutDependsOn: false,
        useDedicatedMergeWorktree: true,
        allowMergeCommitsInTasks: false,
      },
      budgets: {},
      planloom: {
        agents: {},
        retries: 0,
        keepGoing: false,
        killGraceMs: 30_000,
        worktrees: { include: [], keep: [] },
        sequential: [],
      },
    };
    assert.deepEqual(defaultConfig(), expected);
    for (const text of ['', '# Nothing yet\n', 'configVersion: 1', 'concurrency:\nplanloom:\n']) {
      assert.deepEqual(parseConfig(text), { config: expected, diagnostics: [] });
    }
  });

  it('reads every kind of value, and keeps the spelling of ids and arguments', () => {
    const { config, diagnostics } = parseConfig(FULL);
    assert.deepEqual(diagnostics, []);
    assert.equal(config.concurrency.maxParallelSubagents, 5);
    assert.deepEqual(config.budgets, { perRunUSD: 10, perSubagentUSD: null });
    assert.deepEqual(config.planloom.agents.mine.command, ['my-agent', '--turns', '3']);
    assert.deepEqual(config.planloom.worktrees.keep, ['node_modules', 'café 🎉']);
    assert.deepEqual(config.planloom.sequential[0].tasks, [2, '1.10', '3a']);
  });

  it("lets other tools' keys pass", () => {
    const text = 'reviewEngine: { adapter: x }\npreset: go\nbudgets: { perDayUSD: 4, tokens: 9 }\n';
    assert.deepEqual(problems(text), []);
  });

  it('follows anchors and merge keys', () => {
    const text = 'base: &base { model: m }\nplanloom:\n  agents:\n    claude: { <<: *base }\n';
    assert.deepEqual(parseConfig(text).config.planloom.agents, { claude: { model: 'm' } });
  });

  for (const [form, save] of Object.entries(SAVED_AS)) {
    it(`reads the same, and marks the same token, with ${form}`, () => {
      assert.deepEqual(parseConfig(save(FULL)), parseConfig(FULL));
      const faulty = FULL.replace(': 5', ': 9')
        .replace('setup', 'setpu')
        .replace('configVersion: 1', 'configVersion: 0');
      assert.deepEqual(problems(save(faulty)), problems(faulty));
      assert.deepEqual(
        problems(faulty).map(([, token]) => token),
        ['0', '9', 'setpu'],
      );
    });
  }

  // The text, the token at fault, the message, and the token after the quick fix.
  const FAULTS = [
    [
      'concurrency: { maxParallelSubagents: 9 }',
      '9',
      'maxParallelSubagents must be a whole number from 1 to 8, but is 9.',
      '8',
    ],
    ['concurrency: { maxParallelSubagents: 0 }', '0', /from 1 to 8, but is 0/, '1'],
    ['concurrency: { maxParallelSubagents: "4" }', '"4"', /but is "4"/, '4'],
    ['concurrency:\n  maxParallelSubagents:\n', 'maxParallelSubagents', /but is empty/],
    ['concurrency: { perSubagentTimeoutMs: 30m }', '30m', /from 1000 up/],
    [
      'concurrency: { perSubagentTimeout: 5000 }',
      'perSubagentTimeout',
      /Did you mean perSubagentTimeoutMs\?/,
      'perSubagentTimeoutMs',
    ],
    [
      'concurrency: { max_parallel_subagents: 2 }',
      'max_parallel_subagents',
      /Did you mean/,
      'maxParallelSubagents',
    ],
    ['concurrency: { retries: 2 }', 'retries', /Move it under planloom\./],
    ['concurrency: 4', '4', /must be a block of keys/],
    ['budgets: { perRunUsd: 5 }', 'perRunUsd', /Did you mean perRunUSD/, 'perRunUSD'],
    ['budgets: { perRunUSD: $5 }', '$5', /a number from 0 up/, '5'],
    ['budgets: { perRunUSD: .inf }', '.inf', /a number from 0 up/],
    ['budgets:\n  perRunUSD: 2,50', '2,50', /a number from 0 up/],
    ['planloom: { keepGoing: yes }', 'yes', /true or false/, 'true'],
    ['planloom: { Setup: x }', 'Setup', /Did you mean setup/, 'setup'],
    ['planloom: { zebra: 1 }', 'zebra', /The keys here are agent, agents/],
    ['planloom: { agents: { a/b: { command: go } } }', 'go', /command must be a list/],
    ['planloom: { agents: { x: { command: [] } } }', '[]', /must not be empty/],
    [
      'planloom: { agents: { claude: { prices: { input: 1 } } } }',
      'prices',
      /needs the key output/,
    ],
    [
      'planloom:\n  sequential:\n    - tasks: [1, 2]\n',
      'tasks: [1, 2]',
      /Item 1 of sequential needs the key plan/,
    ],
    ['- a\n- b\n', '- a\n- b', /must be a block of keys, but is a list/],
    ['concurrency:\n\tmaxParallelSubagents: 2\n', '\tmaxParallelSubagents', /indent with spaces/],
    ['budgets: {}\nbudgets: {}\n', 'budgets', /appears twice/],
    ['planloom:\n  worktrees: { include: [*.env] }', '*.env', /Put it in quotes/],
    ['```yaml\nbudgets: {}\n```\n', '```yaml', /Markdown fence/],
    ['planloom: { agent: Claude }', 'Claude', /no agent "Claude". Did you mean claude\?/, 'claude'],
    ['planloom: { agent: zz }', 'zz', /claude, codex, gemini, shell/],
    ['planloom: { agents: { codx: { model: m } } }', 'codx', /Did you mean codex/, 'codex'],
    ['planloom: { agent: mine, agents: { mine: {} } }', 'mine', /needs a command/],
    ['a: &a [*a]', '*a', /holds itself/],
    ['a: 1\n---\nb: 2', '---\nb: 2', /second document/],
  ];
  for (const [text, token, message, fixed] of FAULTS) {
    it(`gives the cause and place in ${JSON.stringify(text)}`, () => {
      const { config, diagnostics } = parseConfig(text);
      assert.deepEqual(config, defaultConfig());
      assert.deepEqual(
        diagnostics.map(({ severity, span }) => [severity, slice(text, span)]),
        [['error', token]],
      );
      if (typeof message === 'string') assert.equal(diagnostics[0].message, message);
      else assert.match(diagnostics[0].message, message);
      const results = diagnostics[0].fixes().map(({ edits }) => applyEdits(text, edits));
      assert.deepEqual(results, fixed ? [text.replace(token, fixed)] : []);
      for (const result of results) assert.deepEqual(problems(result), []);
    });
  }

  it('warns of a top-level key that looks misspelt or misplaced, and reads the rest', () => {
    const text = 'Budgets: { perRunUSD: 1 }\nverify: make\nplanloom: { retries: 2 }\n';
    assert.deepEqual(problems(text), [
      ['config-ignored-key', 'Budgets', 'Planloom ignores "Budgets" here. Did you mean budgets?'],
      ['config-ignored-key', 'verify', 'Planloom ignores "verify" here. Move it under planloom.'],
    ]);
    assert.equal(parseConfig(text).config.planloom.retries, 2);
  });

  it('refuses an alias bomb, endless nesting and a huge file', () => {
    const level = (n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]\n`;
    const merged = (n) =>
      `a${n}: &a${n} ${n ? `{ <<: [${Array(9).fill(`*a${n - 1}`)}] }` : '{ k: 1 }'}\n`;
    const bomb = (line, levels) => Array.from({ length: levels }, (_, n) => line(n)).join('');
    for (const text of [bomb(level, 12), bomb(level, 500), bomb(merged, 20)]) {
      assert.deepEqual(problems(text), [
        [
          'config-syntax',
          '*a0',
          'The aliases here expand to too much data. Write the values out instead.',
        ],
      ]);
    }
    assert.match(problems(`a: ${'['.repeat(50_000)}`)[0][2], /nested too deeply/);
    assert.match(problems('a: 1\n'.repeat(100_000))[0][2], /too large/);
  });

  it('survives any edit, with every range inside the text', () => {
    const piece = fc.constantFrom(
      ...'\n\t :-[]{}"\'&*!|>#?,%',
      '\r\n',
      '*a',
      '&a ',
      '<<: ',
      '!!set ',
      '!!binary ',
      '__proto__: ',
      '🎉',
      '',
    );
    const edit = fc.tuple(fc.nat(FULL.length), fc.nat(12), piece);
    fc.assert(
      fc.property(fc.array(edit, { maxLength: 6 }), (edits) => {
        const text = edits.reduce(
          (all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut),
          FULL,
        );
        for (const { span, fixes } of parseConfig(text).diagnostics) {
          for (const { start, end } of [
            span,
            ...fixes().flatMap((fix) => fix.edits.map((e) => e.span)),
          ]) {
            assert.ok(0 <= start && start <= end && end <= text.length);
          }
        }
      }),
      { seed: 4, numRuns: 500 },
    );
  });
});

describe('keys that depend on others', () => {
  const messages = (planloom) =>
    parseConfig(JSON.stringify({ planloom })).diagnostics.map(({ message }) => message);

  it('reject drafts without repair and verify', () => {
    assert.match(messages({ drafts: true })[0], /needs `repair: true` and a `verify` command/);
    assert.match(messages({ drafts: true, repair: true })[0], /needs a `verify` command/);
    assert.deepEqual(messages({ drafts: true, repair: true, verify: 'make' }), []);
    assert.deepEqual(messages({ drafts: false }), []);
  });

  it('reject a reviewer that is no agent', () => {
    assert.deepEqual(messages({ review: { agent: 'cluade' } }), [
      'There is no agent "cluade". Did you mean claude?',
    ]);
    assert.deepEqual(messages({ review: { agent: 'human' } }), []);
  });
});
