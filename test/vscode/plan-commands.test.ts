import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { until } from '../support/until';
import { buttonOn, openWalkthrough, pageOf } from './harness/pages';
import { gate } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { assertNothingStarted, repoWithPlan, shellTask } from './harness/written-plans';

const PLAIN =
  '# Fruit\n\n' +
  shellTask(1, 'Apples', 'apples/list.txt') +
  shellTask(2, 'Pears', 'pears/list.txt') +
  shellTask(3, 'Plums', 'plums/list.txt');

/** A config whose agent runs `first`, and then gives `answer`. */
const answering = (answer, first = 'true') => {
  const command = ['sh', '-c', `cat > /dev/null; ${first}; echo "$0"`, JSON.stringify(answer)];
  const planloom = { agent: 'reviewer', agents: { reviewer: { command } } };
  return { 'guardrail.config.yaml': JSON.stringify({ configVersion: 1, planloom }) };
};

describeInEditor('the commands on a plan', (open) => {
  const diffOf = (window) => window.page.locator('.monaco-diff-editor');

  it('previews annotations as a diff, and edits only when they are applied', async () => {
    const changes = [{ task: '3', need: '1', action: 'add', reason: 'plums <b>copy</b> apples' }];
    const repo = repoWithPlan(PLAIN, answering({ changes }));
    // So low that the last task starts out of view.
    const window = await open(repo.root, { height: 600 });
    await window.openFile('plan.md');
    await window.command('Planloom: Annotate Plan');
    let preview = await pageOf(window, 'preview');
    await diffOf(window).getByText('depends_on').first().waitFor();
    await preview.getByRole('heading', { name: 'Before: 3 tiers' }).waitFor();
    await preview.getByRole('heading', { name: 'After: 1 tier' }).waitFor();
    await preview
      .getByRole('row', { name: /^3 Plums none \(/ })
      .getByRole('button')
      .click();
    await diffOf(window).getByText('plums/list.txt').first().waitFor();
    await buttonOn(preview, 'Discard').click();
    await diffOf(window).waitFor({ state: 'detached' });
    assert.equal(repo.read(), PLAIN);

    await window.command('Planloom: Annotate Plan');
    preview = await pageOf(window, 'preview');
    await buttonOn(preview, 'Ask reviewer').click();
    await preview.getByText('Task 3 also waits for 1: plums <b>copy</b> apples').waitFor();
    await preview.getByRole('heading', { name: 'After: 2 tiers' }).waitFor();
    await buttonOn(preview, '3 Plums').click();
    await diffOf(window).getByText('copy').first().waitFor();
    assert.equal(repo.read(), PLAIN);
    await buttonOn(preview, 'Add dependencies').click();
    await until('the plan to be saved', () => repo.read().includes('**depends_on:** Task 1 ('));
    assert.equal(repo.read().replace(/\*\*depends_on:.*\n\n/g, ''), PLAIN);
    assertNothingStarted(repo);
  });

  it('critiques, lets an agent be stopped or heard, and leaves the edit to the user', async () => {
    const held = gate();
    const answer = { verdict: 'go-team', summary: 'Three fruits, three teams.', reasons: [] };
    const plan = `${PLAIN}## Execution Mode\n\n\`\`\`yaml\nmode: solo\n\`\`\`\n`;
    const repo = repoWithPlan(plan, answering(answer, held.wait));
    const window = await open(repo.root);
    await window.command('Planloom: Critique Plan');
    await window.choice('plan.md').click();
    const preview = await pageOf(window, 'preview');
    await preview.getByText('This could be a team').waitFor();

    await buttonOn(preview, 'Ask reviewer').click();
    await held.reachedBy(1);
    await buttonOn(preview, 'Stop').click();
    await preview.getByText('reviewer was stopped.').waitFor();
    assert.throws(() => process.kill(held.arrivals()[0], 0), /ESRCH/);
    held.open();
    await buttonOn(preview, 'Ask reviewer').click();
    await preview.getByText(answer.summary).waitFor();
    assert.equal(repo.read(), plan);
    await preview.locator('button.primary').click();
    await until('the plan to be saved', () => repo.read().includes('mode: team'));
  });

  it('leads from the walkthrough to a new plan that has no problem', async () => {
    const repo = repoWithPlan(PLAIN);
    // A narrow walkthrough hides its pages.
    const window = await open(repo.root, { width: 1500 });
    await openWalkthrough(window);
    await window.page.getByText('Write a plan').click();
    await window.webview.getByRole('heading', { name: 'A plan is Markdown' }).waitFor();
    await buttonOn(window.page, 'New Plan').click();
    await window.page.getByPlaceholder('Export invoices').fill('Café ${1:menu} / $5');
    await window.page.keyboard.press('Enter');
    await window.page.locator('.codelens-decoration', { hasText: '3 tasks' }).waitFor();
    await window.command('File: Save');
    const [name] = readdirSync(repo.path('docs/plans'));
    assert.match(name, /^\d{4}-\d\d-\d\d-cafe-1-menu-5\.md$/);
    await until('the plan to be saved', () => repo.read(`docs/plans/${name}`));
    assert.match(repo.read(`docs/plans/${name}`), /^# Café \$\{1:menu\} \/ \$5\n/);
    assert.equal(await window.page.locator('[class*="squiggly-"]').count(), 0);
  });
});
