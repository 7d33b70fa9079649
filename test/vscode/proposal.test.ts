import assert from 'node:assert/strict';
import { decline, openGate } from './harness/pages';
import { describeInEditor } from './harness/suite';
import { assertNothingStarted, largePlan, repoWithPlan } from './harness/written-plans';

const KEY = 'a-dummy-key-that-no-page-may-show';

const CONFIG = `configVersion: 1
budgets: { perRunUSD: 20, perSubagentUSD: 2 }
planloom:
  agent: writer
  agents:
    writer: { command: [cat], estimateUSD: 0.5 }
  setup: echo '<i>ready</i>'
  verify: test -e plan.md
`;

describeInEditor(
  'the approval page',
  (open) => {
    it('shows the whole proposal for fifty tasks', async () => {
      const repo = repoWithPlan(largePlan(), { 'guardrail.config.yaml': CONFIG, 'notes.txt': '' });
      repo.write({ 'notes.txt': 'Not committed\n' });
      const window = await open(repo.root);
      await window.openFile('plan.md');
      const gate = await openGate(window);
      const base = repo.git('rev-parse', 'HEAD').slice(0, 8);
      const expected = {
        'How it runs': ['declares its dependencies', 'Tier 8', 'Critical path'],
        'What you approve': [
          `feature/plan, from main at ${base}`,
          'writer (cat)',
          'It will bill OPENAI_API_KEY',
          "echo '<i>ready</i>'",
          'test -e plan.md',
          'Estimated at $25.00',
          'The run is capped at $20.00',
          'Each agent is capped at $2.00',
          'Nothing is pushed',
          'will not see your changes in notes.txt',
        ],
        Warnings: ['$25.00'],
        Critique: ['Keep the graph'],
      };
      for (const [name, parts] of Object.entries(expected)) {
        const text = await gate.getByRole('region', { name }).innerText();
        for (const part of parts) assert.ok(text.includes(part), `${part} is not in: ${text}`);
      }
      assert.ok(!(await gate.content()).includes(KEY));
      assert.equal(await gate.locator('button.task').count(), 50);

      await gate.getByRole('searchbox').fill('refunds/store');
      const cells = await gate.locator('tbody tr:visible > *').allInnerTexts();
      assert.deepEqual(cells, [
        '14 Add the store for refunds',
        '7 Add the schema for refunds',
        'src/refunds/store.ts',
        'writer\nworktree\nMake manual',
        '$0.50',
      ]);
      await decline(window, gate);
      assertNothingStarted(repo);
    });
  },
  { env: { OPENAI_API_KEY: KEY } },
);
