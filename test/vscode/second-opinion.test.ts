import assert from 'node:assert/strict';
import { until } from '../support/until';
import { claudeAt, modelProcess } from './harness/claude';
import { buttonOn, pageOf } from './harness/pages';
import { describeInEditor } from './harness/suite';
import { assertNothingStarted, repoWithPlan, shellTask } from './harness/written-plans';

const PLAN = `# Fruit\n\n${shellTask(1, 'Apples', 'apples/list.txt')}${shellTask(2, 'Pears', 'pears/list.txt')}`;

describeInEditor('a second opinion from the real Claude Code', (open) => {
  it('is shown with its cost, and changes the plan only when it is applied', async () => {
    const changes = [{ task: '2', need: '1', action: 'add', reason: 'pears copy apples' }];
    const model = await modelProcess({ Pears: [{ say: JSON.stringify({ changes }) }] });
    try {
      const planloom = { agent: 'claude', agents: { claude: { command: claudeAt(model.url) } } };
      const repo = repoWithPlan(PLAN, { 'guardrail.config.yaml': JSON.stringify({ planloom }) });
      const window = await open(repo.root);
      await window.openFile('plan.md');
      await window.command('Planloom: Annotate Plan');
      const preview = await pageOf(window, 'preview');
      await preview.getByRole('heading', { name: 'After: 1 tier' }).waitFor();
      await buttonOn(preview, 'Ask claude').click();
      const opinion = preview.getByRole('region', {
        name: /^Second opinion of claude \(cost .*\$0\.\d/,
      });
      await opinion.getByText('Task 2 also waits for 1: pears copy apples').waitFor();
      assert.equal(repo.read(), PLAN);
      await buttonOn(preview, 'Add dependencies').click();
      await until('the plan to be saved', () => repo.read().includes('**depends_on:** Task 1 ('));
      assertNothingStarted(repo);
    } finally {
      model.stop();
    }
  });
});
