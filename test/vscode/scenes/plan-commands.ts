import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createExampleRepo } from '../../../examples/scratch';
import { scratchFolder } from '../../support/repo';
import { buttonOn, openWalkthrough, pageOf } from '../harness/pages';

/** A new user's way: the walkthrough, a new plan and its graph, then a plan with no annotations. */
export async function scene({ open, picture, glance }) {
  const { root, plan } = createExampleRepo(join(scratchFolder(), 'expenses'));
  const annotated = readFileSync(plan, 'utf8');
  writeFileSync(plan, annotated.replace(/^\*\*depends_on:.*\n\n/gm, ''));
  writeFileSync(
    join(root, 'guardrail.config.yaml'),
    'configVersion: 1\nplanloom:\n  agent: claude\n',
  );
  const window = await open(root, { width: 1280, height: 720 });
  await window.command('View: Close Primary Side Bar');

  await window.openFile('plans/add-reports.md');
  await window.command('Planloom: Annotate Plan');
  let preview = await pageOf(window, 'preview');
  await window.page.locator('.monaco-diff-editor').getByText('depends_on').first().waitFor();
  await buttonOn(preview, '5 Wire up the command line').click();
  await picture(window, 'annotate');
  await buttonOn(preview, 'Discard').click();

  await window.command('Planloom: Critique Plan');
  preview = await pageOf(window, 'preview');
  await glance(window, 'critique');
  await buttonOn(preview, /^(Discard|Close)$/).click();

  await openWalkthrough(window);
  const start = window.page.getByRole('button', { name: 'New Plan', exact: true });
  await buttonOn(window.page, 'Try a Sample Run').waitFor();
  await glance(window, 'walkthrough');
  await window.page.getByText('Write a plan').click();
  await start.click();
  await window.page.getByPlaceholder('Export invoices').fill('Export invoices');
  await window.page.keyboard.press('Enter');
  await window.titleButton(/Show Graph/).click();
  await pageOf(window, 'graph');
  await glance(window, 'new-plan');
}
