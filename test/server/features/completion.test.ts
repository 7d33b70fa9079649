import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkPlan } from '../../../src/engine/plan/check';
import { defaultConfig } from '../../../src/engine/plan/config/parse-config';
import { startClient, useServer } from '../client';
import { at, PLAN, SAVED_AS, swap, TEAM } from '../plans';

describe('completion over the protocol', () => {
  const server = useServer();
  const open = (marked) => server[marked.includes('Task') ? 'plan' : 'config'](marked);
  const typed = (triggerCharacter) =>
    triggerCharacter && { context: { triggerKind: 2, triggerCharacter } };
  const labels = async (marked, trigger?) =>
    (await (await open(marked)).ask('completion', typed(trigger))).map(({ label }) => label);
  async function accepted(marked, label) {
    const file = await open(marked);
    const item = (await file.ask('completion')).find((each) => each.label === label);
    return file.applied([item.textEdit]);
  }
  /** Each case is a piece of the text, what is typed in its place, and the labels offered. */
  function offers(text, cases) {
    for (const [piece, marked, expected] of cases) {
      it(`${JSON.stringify(marked)} offers ${expected.join(', ') || 'nothing'}`, async () => {
        for (const save of Object.values(SAVED_AS)) {
          assert.deepEqual(await labels(save(swap(text, piece, marked))), expected);
        }
      });
    }
  }

  describe('of task references', () => {
    const line = '**depends_on:** Task 1, Task 2';
    offers(PLAN, [
      [line, '**depends_on:** |', ['Task 1', 'Task 2', 'Task 4', 'none']],
      [line, '**depends_on:** Task 1, |', ['Task 2', 'Task 4']],
      [line, 'Blocked by: Tasks 1 and |', ['Task 2', 'Task 4']],
      [line, '**Depends on:**\n- Task 4\n- Ta|', ['Task 1', 'Task 2']],
      [line, '**depends_on:** Task 1 (because |)', []],
      [line, 'See Task |', []],
      ['** none', '** none\n\n**lands_with:** |', ['Task 2', 'Task 3', 'Task 4']],
      [line, '**lands_with:** Ta|', ['Task 4']],
      [line, '```\n**depends_on:** |\n```', []],
      // Task 2 modifies what Task 1 creates, and Task 3 names it.
      ['** none', '** |', ['Task 4', 'none']],
    ]);

    it('replaces what was typed, and keeps its task word', async () => {
      for (const [before, after] of [
        ['Ta|', 'Task 4'],
        ['Task |9', 'Task 4'],
        ['Tasks |', 'Tasks 4'],
        ['rou|', 'Task 4'],
      ]) {
        assert.equal(
          await accepted(swap(PLAN, 'none', before), 'Task 4'),
          swap(PLAN, 'none', after),
        );
      }
    });

    it('offers exactly the tasks that close no cycle', async () => {
      const task = fc.record({
        needs: fc.subarray([1, 2, 3, 4, 5], { maxLength: 1 }),
        verb: fc.constantFrom('Create', 'Modify'),
        file: fc.nat(3),
      });
      const team =
        '## Execution Mode\nmode: team\nworkstreams:\n  - { id: a, scope: [src/], tasks: [1, 2] }\n  - { id: b, scope: [src/], tasks: [3, 4, 5], blocked_by: [a] }\n';
      const cyclic = (text) =>
        checkPlan(text, { config: defaultConfig() }).diagnostics.some(
          ({ code }) => code === 'cycle',
        );
      const plans = fc.tuple(
        fc.array(task, { minLength: 5, maxLength: 5 }),
        fc.nat(4),
        fc.constantFrom('', team),
      );
      await fc.assert(
        fc.asyncProperty(plans, async ([tasks, own, block]) => {
          const marked =
            tasks
              .map(
                ({ needs, verb, file }, index) =>
                  `### Task ${index + 1}: Work\n**Files:**\n- ${verb}: \`src/${file}.ts\`\n\n**depends_on:** ${index === own ? '|' : (needs[0] ?? 'none')}\n\n`,
              )
              .join('') + block;
          fc.pre(!cyclic(marked.replace('|', 'none')));
          const sound = tasks
            .map((_, index) => `Task ${index + 1}`)
            .filter((label) => !cyclic(marked.replace('|', label)));
          assert.deepEqual(await labels(marked), [...sound, 'none']);
        }),
        { seed: 4, numRuns: 60 },
      );
    });
  });

  describe('of paths', () => {
    offers(PLAN, [
      ['`README.md`', '`|`', ['src/', 'README.md']],
      ['`README.md`', '`src/|`', ['api/', 'billing.ts', 'export.ts']],
      ['`README.md`', '`./src/api/ro|', ['routes.ts']],
      ['`README.md`', 'src/api/|', ['routes.ts']],
      ['`README.md`', '`README.md`, `src/api/|`', ['routes.ts']],
      ['`README.md`', '`README.md`|', []],
      ['`README.md`', '`../|`', []],
      ['`README.md`', '`README.md`\n\nRun `src/|`', []],
      ['Create: `src/export.ts`', 'Create: `src/expo|`', ['api/', 'billing.ts']],
    ]);

    it('replaces one name of the path, and keeps the rest', async () => {
      assert.equal(
        await accepted(swap(PLAN, 'src/billing.ts:', 'src/bi|g.ts:'), 'billing.ts'),
        PLAN,
      );
      assert.equal(await accepted(swap(PLAN, 'src/api/routes', 'src/a|x/routes'), 'api/'), PLAN);
    });
  });

  describe('of snippets', () => {
    it('adds a task with the next id', async () => {
      const file = await server.plan(`${PLAN}\n### |`);
      const [item] = await file.ask('completion');
      assert.equal(item.insertTextFormat, 2);
      assert.ok(file.applied([item.textEdit]).startsWith(`${PLAN}\n### Task 5: \${1:Name}\n`));
      assert.match(await accepted('## Task 1.9: Work\n\n|', 'New task'), /\n## Task 1\.10: /);
    });

    it('never makes a sequential plan concurrent in passing', async () => {
      assert.doesNotMatch(await accepted('### Task 1: Work\n\n|', 'New task'), /depends_on/);
    });

    it('gives plain text to an editor without snippets', async () => {
      const client = await startClient({ capabilities: {} });
      try {
        const file = await client.open('untitled:Untitled-1', `${PLAN}\n|`);
        const [item] = await file.ask('completion');
        const { plan } = checkPlan(file.applied([item.textEdit]), { config: defaultConfig() });
        assert.deepEqual(
          [plan.tasks[4].name, plan.tasks[4].files.length, item.insertTextFormat],
          ['Name', 1, undefined],
        );
      } finally {
        await client.stop();
      }
    });
  });

  describe('in the Execution Mode block', () => {
    offers(TEAM, [
      ['mode: team', 'mode: |', ['solo', 'team']],
      ['mode: team', 'mode: team\npr|', ['pr_strategy', 'team']],
      ['isolation: worktree', 'isolation: w|', ['in-process', 'worktree']],
      [
        'isolation: worktree',
        '|',
        ['name', 'description', 'subagent_type', 'isolation', 'blocked_by', 'blocks', 'tasks'],
      ],
      [
        'isolation: worktree',
        'subagent_type: |',
        [
          'claude',
          'codex',
          'gemini',
          'shell',
          'opencode',
          'cursor',
          'copilot',
          'goose',
          'general-purpose',
        ],
      ],
      ['isolation: worktree', 'blocked_by:\n      - core\n      - |', ['docs']],
      ['isolation: worktree', '# a comment |', []],
      ['blocks: [docs]', 'blocked_by: [|]', ['api']],
      ["blocked_by: ['core']", 'blocks: [|]', ['api']],
      ['tasks: [1, 2]', 'tasks: [1, |]', ['2', '3', '4']],
      ['[src/api/]', "['src/api/|']", ['routes.ts']],
    ]);
    offers(`${PLAN}\n## Execution Mode\nmode: solo\n`, [
      ['mode: solo', 'mode: |', ['solo', 'team']],
      ['mode: solo', 'mode: solo\npr|', ['pr_strategy', 'workstreams', 'team']],
      ['mode: solo', '```yaml\n|\n```', ['mode', 'pr_strategy', 'workstreams', 'team']],
    ]);
  });

  describe('in the config', () => {
    offers('HERE\n', [
      ['HERE', '|', ['configVersion', 'concurrency', 'budgets', 'planloom']],
      ['HERE', 'configVersion: 1\nbud|\nplanloom: {}', ['concurrency', 'budgets']],
      ['HERE', 'budgets:\n  |', ['perRunUSD', 'perPhaseUSD', 'perSubagentUSD']],
      ['HERE', 'budgets: { perRunUSD: 1, | }', ['perPhaseUSD', 'perSubagentUSD']],
      ['HERE', 'planloom:\n  keepGoing: |', ['true', 'false']],
      ['HERE', 'planloom:\n  sequential:\n    - |', ['plan', 'tasks']],
      [
        'HERE',
        'planloom:\n  agents:\n    mine:\n      |',
        ['command', 'protocol', 'abilities', 'capTokens', 'model', 'args', 'estimateUSD', 'prices'],
      ],
      [
        'HERE',
        'planloom:\n  agent: |\n  agents: { mine: {} }',
        ['mine', 'claude', 'codex', 'gemini', 'shell', 'opencode', 'cursor', 'copilot', 'goose'],
      ],
      ['HERE', 'otherTool:\n  agent: |', []],
    ]);

    it('adds a colon only where there is none', async () => {
      assert.equal(await accepted('bud|', 'budgets'), 'budgets:\n  ');
      assert.equal(
        await accepted('planloom:\r\n  rev|', 'review'),
        'planloom:\r\n  review:\r\n    ',
      );
      assert.equal(await accepted('planloom: { rev| }', 'review'), 'planloom: { review:  }');
      assert.equal(await accepted('budgets:\n  per|', 'perRunUSD'), 'budgets:\n  perRunUSD: ');
      assert.equal(await accepted('budgets:\n  per|X: 5', 'perRunUSD'), 'budgets:\n  perRunUSD: 5');
    });
  });

  it('stays open at the space in "Task ", but does not open there in prose', async () => {
    assert.deepEqual(await labels(swap(PLAN, '** none', '** Task |'), ' '), ['Task 4']);
    assert.deepEqual(await labels(swap(PLAN, '- Modify: `README.md`', 'See Task |'), ' '), []);
  });

  it('closes a backtick that is open, once the path is whole', async () => {
    assert.equal(await accepted(swap(PLAN, '`README.md`', '`RE|'), 'README.md'), PLAN);
    assert.equal(await accepted(swap(PLAN, '`README.md`', '`RE|`'), 'README.md'), PLAN);
    assert.equal(
      await accepted(swap(PLAN, '`README.md`', '`s|'), 'src/'),
      swap(PLAN, '`README.md`', '`src/'),
    );
  });

  it('opens by itself after a label or a comma, and not after any other space', async () => {
    assert.deepEqual(await labels(at(PLAN, 'Task 1, |Task 2'), ' '), ['Task 2', 'Task 4']);
    assert.deepEqual(await labels(swap(PLAN, '** none', '** |'), ' '), ['Task 4', 'none']);
    assert.deepEqual(await labels(swap(PLAN, '- Modify: `README.md`', '- |'), ' '), []);
    assert.deepEqual(await labels('budgets:\n  |', ' '), []);
  });
});
