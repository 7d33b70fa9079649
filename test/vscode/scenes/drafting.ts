import { claudeAt, modelProcess } from '../harness/claude';
import { buttonOn, pageOf } from '../harness/pages';
import { repoWithPlan, shellTask } from '../harness/written-plans';

const task = (id, name, file, needs) =>
  `${shellTask(id, name, file, { needs })}**check:** \`test -f ${file}\`\n\n`;

const PLAN = [
  '# Export invoices\n\n',
  task(1, 'Write rows as CSV', 'src/csv.js', 'none'),
  task(2, 'List the invoices', 'src/invoices.js', 'none'),
  task(3, 'Add the export command', 'src/export.js', 'Task 1, Task 2'),
].join('');

/** An idea becomes a plan, through the agent's question, and the plan goes to the approval page. */
export async function scene({ open, glance }) {
  const question = { task_status: 'question', message: 'Should drafts be exported too?' };
  // The mock takes the first script whose key is in the prompt.
  const model = await modelProcess({
    'Answer: Only sent ones': [{ say: `<plan>\n${PLAN}</plan>` }],
    'export invoices': [{ say: JSON.stringify(question) }],
  });
  try {
    const planloom = { agent: 'claude', agents: { claude: { command: claudeAt(model.url) } } };
    const repo = repoWithPlan('', { 'guardrail.config.yaml': JSON.stringify({ planloom }) });
    const window = await open(repo.root);
    async function reply(prompt, text, name) {
      await window.page.locator('.quick-input-widget', { hasText: prompt }).waitFor();
      await window.page.locator('.quick-input-box input').fill(text);
      await glance(window, name);
      await window.page.keyboard.press('Enter');
    }
    await window.command('Planloom: Draft a Plan…');
    await reply('Describe the change', 'Let people export invoices as CSV', 'draft-idea');
    await reply(question.message, 'Only sent ones', 'draft-question');
    const run = buttonOn(window.notification('3 tasks'), 'Run Plan…');
    await run.waitFor();
    await pageOf(window, 'graph');
    await glance(window, 'draft-done');
  } finally {
    model.stop();
  }
}
