import { rmSync } from 'node:fs';
import { PLAN } from '../server/plans';
import { scratchRepo } from '../support/repo';
import { describeInEditor } from './harness/suite';

const CONFIG = 'guardrail.config.yaml';
const FILES = { 'src/billing.ts': '', 'src/api/routes.ts': '', 'README.md': '' };

describeInEditor('editing a plan', (open) => {
  it('completes a dependency as it is typed, and links a problem to its docs', async () => {
    const repo = scratchRepo({ ...FILES, 'plan.md': PLAN });
    const window = await open(repo.root);
    const { page } = window;
    await window.openFile('plan.md');
    await window.editorText('after').waitFor();
    await window.goToLine(21);
    await page.keyboard.type(', ');
    await page.locator('.suggest-widget .monaco-list-row', { hasText: 'Add a route' }).waitFor();
    await page.keyboard.press('Enter');
    await window.editorText('Task 1, Task 2, Task 4').waitFor();

    await page.keyboard.type('4');
    await page.locator('.squiggly-error').waitFor();
    await window.command('View: Focus Problems');
    await page.locator('.markers-panel').getByText('unknown-task').click();
    await window.tab(/diagnostics\.md/).waitFor();
    await window.editorText(/#+\s`?unknown-task/).waitFor();
  });

  it("follows the config and the files on disk, through the editor's own watchers", async () => {
    const repo = scratchRepo({ ...FILES, 'plan.md': PLAN });
    const window = await open(repo.root);
    const lens = (text) => window.page.locator('.codelens-decoration', { hasText: text });
    await window.openFile('plan.md');
    await lens(/up\sto\s2\sat\sonce/).waitFor();
    repo.write({ [CONFIG]: 'concurrency:\n  maxParallelSubagents: 1\n' });
    await lens(/one\sat\sa\stime/).waitFor();
    rmSync(repo.path('README.md'));
    await window.page.locator('.squiggly-warning').waitFor();
  });

  it("keeps the extension's lines and the server's in one output channel", async () => {
    const window = await open(scratchRepo({ ...FILES, 'plan.md': PLAN }).root);
    await window.openFile('plan.md');
    await window.editorText('after').waitFor();
    await window.command('Planloom: Release');
    await window.command('Output: Show Output Channels...');
    await window.page.getByPlaceholder('Select Output Channel').fill('Planloom');
    await window.choice('Planloom').click();
    const log = window.page.locator('.part.panel .view-lines');
    await log.getByText(/The\slanguage\sserver\sstarted/).waitFor();
    await log.getByText(/Command:\splanloom\.releaseLock/).waitFor();
  });
});
