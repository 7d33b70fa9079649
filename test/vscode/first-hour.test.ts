// Slips that the protocol alone would hide. Each test shares one window among several of them.
import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { PLAN } from '../server/plans';
import { gitIn } from '../support/repo';
import { until } from '../support/until';
import { buttonOn, decline, openGate, openWalkthrough, pageOf } from './harness/pages';
import { clashingRepo, gate as hold, planRepo } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { lineOf, repoWithPlan, shellTask } from './harness/written-plans';

describeInEditor('the first hour', (open) => {
  it('refuses a rename, counts a heading once, and completes on a placeholder', async () => {
    const repo = repoWithPlan(PLAN, {
      'src/billing.ts': '',
      'src/api/routes.ts': '',
      'README.md': '',
    });
    const window = await open(repo.root, { width: 1500 });
    const { page } = window;
    const { keyboard } = page;
    await window.openFile('plan.md');
    await window.editorText('after').waitFor();
    const heading = lineOf(PLAN, 'Task 2:');
    // Markdown's own provider, which takes over a refused rename, is there once it outlines the file.
    await window.quickOpen('@Export invoices', '# Export invoices');

    for (const [column, name, refusal] of [
      [10, '3', 'Another task has the id 3'],
      [15, 'Billing', 'would no longer read the same'],
    ]) {
      await window.quickOpen(`:${heading}:${column}`, `${heading}`);
      await keyboard.press('F2');
      await page.locator('.rename-box input:focus').fill(name);
      await keyboard.press('Enter');
      await window.notification(refusal).getByRole('button', { name: 'OK' }).click();
    }
    await window.quickOpen(`:${heading}:10`, `${heading}`);
    await window.command('References: Find All References');
    await page.getByText('2 results in 1 file').waitFor();
    assert.equal(await page.locator('.tab.dirty').count(), 0);

    await openWalkthrough(window);
    await page.getByText('Write a plan').click();
    await buttonOn(page, 'New Plan').click();
    await page.getByPlaceholder('Export invoices').fill('导出发票');
    await keyboard.press('Enter');
    await page.locator('.codelens-decoration', { hasText: '3 tasks' }).waitFor();
    assert.match(readdirSync(repo.path('docs/plans'))[0], /^[\d-]{11}导出发票\.md$/);
    for (const key of ['Tab', 'Tab', 'Control+Space']) await keyboard.press(key);
    await page.locator('.suggest-widget .monaco-list-row', { hasText: 'README.md' }).click();
    await window.editorText(/Create:\s`README\.md`/).waitFor();

    await window.tab(/Welcome|Walkthrough/).click();
    await page.getByText('See its graph').click();
    await buttonOn(page, 'Show Graph').click();
    await window.choice('导出发票').click();
    await (await pageOf(window, 'graph')).getByRole('heading', { name: '导出发票' }).waitFor();
  });

  it('keeps what the user wrote at the gate, and says what stands in the way', async () => {
    const tasks = ['api', 'web', 'docs'].map((part, n) =>
      shellTask(n + 1, part, `${part}/a.txt`, { needs: 'none' }),
    );
    const graph = `# Parts\n\n${tasks.join('')}`.replace(/\n$/, '');
    const own =
      '  # Mine\n  - id: back\n    scope: [api/]\n  - id: front\n    scope: [web/]\n    blocked_by: [back]\n';
    const repo = repoWithPlan(graph);
    const window = await open(repo.root);
    await window.openFile('plan.md');
    let gate = await openGate(window);
    async function choose(mode) {
      await buttonOn(gate.locator("[data-gate='open']"), mode).click();
      await gate
        .locator("[data-gate='open']")
        .getByRole('button', { name: mode, pressed: true })
        .waitFor();
    }
    async function voidedBy(change, reason) {
      await gate.locator("[data-gate='open']").waitFor();
      await change();
      await gate.getByRole('alert').getByText(reason).waitFor();
      await buttonOn(gate, 'Save and review again').click();
    }
    await choose('Solo');
    await decline(window, gate);
    gate = await openGate(window);
    await choose('Graph');
    assert.equal(repo.read(), graph);

    const solo = `${graph}\n## Execution Mode\n\n\`\`\`yaml\nmode: solo\nworkstreams:\n${own}\`\`\`\n`;
    await voidedBy(() => repo.write({ 'plan.md': solo }), 'The plan has changed');
    await choose('Team');
    assert.ok(repo.read().includes(`mode: team\nworkstreams:\n${own}  - { id: docs`), repo.read());

    await voidedBy(() => repo.git('branch', 'feature/plan'), 'feature/plan has been made since');
    await gate.getByRole('status').getByText('lands on feature/plan-2').waitFor();
    await voidedBy(() => repo.git('switch', '-qc', 'other'), 'You have switched to other');
    await gate.getByText('from other at').waitFor();

    // The gate only looks for the program, so any that exists stands in for Codex.
    const unpriced = {
      planloom: { agent: 'codex', agents: { codex: { command: ['true'], model: 'no-price' } } },
    };
    await voidedBy(
      () => repo.write({ 'guardrail.config.yaml': JSON.stringify(unpriced) }),
      'config has changed',
    );
    const cap = gate.getByRole('button', { name: /^Cap each task at/ });
    await cap.click();
    await cap.waitFor({ state: 'detached' });
    await gate
      .getByRole('region', { name: 'What you approve' })
      .getByText(/5,000,000 tokens/)
      .first()
      .waitFor();

    const missing = {
      planloom: { agent: 'claude', agents: { claude: { command: ['no-such-agent'] } } },
    };
    await voidedBy(
      () => repo.write({ 'guardrail.config.yaml': JSON.stringify(missing) }),
      'config has changed',
    );
    await buttonOn(gate.getByRole('alert'), 'Set Up an Agent').waitFor();
    await decline(window, gate);
    await window.command('Planloom: Run Plan Concurrently');
    const toast = window.notification(/was not found.*npm install -g/);
    await toast.locator('.notification-list-item.expanded').waitFor();
    await toast.getByRole('button', { name: 'Set Up an Agent' }).click();
    await window.tab(/agents\.md/).waitFor();
  });

  it('gets out of a conflict after a Decline and a git add, and leaves nothing of it open', async () => {
    const add = (word) => `echo ${word} >> menu.txt`;
    const repo = clashingRepo({ 'menu.txt': 'bread\n' }, add('tea'), add('cake'));
    assert.equal((await repo.startInTerminal().finished).code, 1);
    const window = await open(repo.root, { settings: { 'files.autoSave': 'afterDelay' } });
    await window.showRuns();
    await window.row(/^Task 2: Add cake, conflict/).click();
    await window.tab('Conflict in Task 2').waitFor();

    for (let round = 0; round < 2; round++) {
      await window.row('Add depends_on and run again').click();
      await decline(window, await pageOf(window, 'approval'));
    }
    repo.git('checkout', 'plan.md');

    await window.rowAction(/^Shop/, 'Resume Run');
    await window.notification('conflicts with').getByRole('link', { name: 'Resolve' }).click();
    await window.notification('conflicts with').waitFor({ state: 'detached' });
    const { worktree } = (await repo.latestRun()).tasks[1];
    await until(
      'the base text to be saved',
      () => readFileSync(`${worktree}/menu.txt`, 'utf8') === 'bread\n',
    );
    gitIn(worktree)('add', '--all');
    await window.rowAction(/^Shop/, 'Resume Run');
    await window.dialog.getByText('menu.txt is not fully resolved').waitFor();
    await window.answer('Keep Resolving');

    await window.mergeAction('Accept Task 1').click();
    await window.mergeAction(/^(Accept|Append) Task 2/).click();
    await window.page.getByText('0 Conflicts Remaining').waitFor();
    await window.page.keyboard.press('ControlOrMeta+Enter');
    await window.row(/^Shop, finished/).waitFor();
    assert.equal(repo.onBranch('menu.txt'), 'bread\ntea\ncake');
    await window
      .tab(/menu\.txt|Conflict in/)
      .first()
      .waitFor({ state: 'detached' });
  });

  it('leaves the reader of a live log where they have scrolled to', async () => {
    const held = hold();
    const repo = planRepo([
      { name: 'Talk', script: `seq -f 'line-%g' 200\n${held.wait}\ntouch 1.txt` },
    ]);
    const terminal = repo.startInTerminal();
    await held.reachedBy(1);
    const { log } = (await repo.latestRun()).tasks[0];
    const window = await open(repo.root);
    await window.showRuns();
    await window.rowAction(/^Task 1/, 'Show Log');
    await window.editorText('line-200').click();
    appendFileSync(log, 'followed\n');
    await window.editorText('followed').waitFor();

    // One line up, so that the end is still in view and the log is still read.
    const top = () =>
      window.page.locator('.editor-instance .lines-content').evaluate((it) => it.style.top);
    const atEnd = await top();
    await window.page.keyboard.press('Control+ArrowUp');
    const scrolled = await until('the scroll', async () => (await top()) !== atEnd && top());
    appendFileSync(log, `unasked\n${'more\n'.repeat(100)}last\n`);
    await window.editorText('unasked').waitFor();
    assert.equal(await top(), scrolled);

    await window.page.keyboard.press('Control+End');
    await window.editorText('last').waitFor();
    appendFileSync(log, `${'more\n'.repeat(100)}again\n`);
    await window.editorText('again').waitFor();
    held.open();
    assert.equal((await terminal.finished).code, 0);
  });
});
