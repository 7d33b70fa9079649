import assert from 'node:assert/strict';
import { until } from '../support/until';
import { claudeAt, modelProcess } from './harness/claude';
import { buttonOn, pageOf } from './harness/pages';
import { describeInEditor } from './harness/suite';
import { assertNothingStarted, repoWithPlan, shellTask } from './harness/written-plans';

const PLAN = `# Fruit\n\n${shellTask(1, 'Apples', 'apples/list.txt')}${shellTask(2, 'Pears', 'pears/list.txt')}`;

describeInEditor('advice from the real Claude Code', (open) => {
  it('shows a second opinion with its cost, and changes the plan only when it is applied', async () => {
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

  it('drafts a plan from an idea, through a question and a change, up to the gate', async () => {
    const fruit = (id, name) =>
      `${shellTask(id, name, `${id}.txt`, { needs: 'none' })}**check:** \`true\`\n\n`;
    const first = `# Fruit stall\n\n${fruit(1, 'Apples')}${fruit(2, 'Pears')}`;
    // The mock takes the first script whose key is in the prompt.
    const model = await modelProcess({
      'Add plums': [{ say: `<plan>\n${first}${fruit(3, 'Plums')}</plan>` }],
      'Answer: Apples and pears': [{ say: `<plan>\n${first}</plan>` }],
      'Sell fruit': [{ say: '{"task_status": "question", "message": "Which fruit?"}' }],
    });
    try {
      const planloom = { agent: 'claude', agents: { claude: { command: claudeAt(model.url) } } };
      const repo = repoWithPlan(PLAN, { 'guardrail.config.yaml': JSON.stringify({ planloom }) });
      const window = await open(repo.root);
      const reply = async (prompt, text) => {
        await window.page.locator('.quick-input-widget', { hasText: prompt }).waitFor();
        await window.page.locator('.quick-input-box input').fill(text);
        await window.page.keyboard.press('Enter');
      };
      const press = (text, name) => window.notification(text).getByRole('button', { name }).click();
      await window.command('Planloom: Draft a Plan…');
      await reply('Describe the change', 'Sell fruit');
      await window.notification('Round 1: claude is drafting').waitFor();
      await reply('Which fruit?', 'Apples and pears');
      await window.editorText('Task 1: Apples').waitFor();
      const graph = await pageOf(window, 'graph');
      await graph.getByText('Pears').first().waitFor();
      await press(/2 tasks.*2 rounds \(cost: \$0\.\d/, 'Ask for a Change…');
      await reply('What should change', 'Add plums');
      await graph.getByText('Plums').first().waitFor();
      await press(/3 tasks.*3 rounds/, 'Run Plan…');
      await (await pageOf(window, 'approval')).getByText('Plums').first().waitFor();
      assert.match(
        repo.git('status', '--porcelain', '-uall'),
        /^\?\? docs\/plans\/[\d-]+fruit-stall\.md$/,
      );
      assertNothingStarted(repo);
    } finally {
      model.stop();
    }
  });
});
