import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createExampleRepo } from '../../../examples/scratch';
import { gitIn, scratchFolder } from '../../support/repo';
import { gate, runInEditor } from '../harness/plans';

/** The example in mid-run, held there by two of its tasks. */
export async function scene({ open, picture, glance }) {
  const { root, plan } = createExampleRepo(join(scratchFolder(), 'expenses'));
  const held = gate();
  const sleepOfTask = /(^### Task [26]:.*?)^sleep \d+/gms;
  const hold = (_, before) => `${before}echo 'Running the tests'\n${held.wait}`;
  writeFileSync(plan, readFileSync(plan, 'utf8').replace(sleepOfTask, hold));
  gitIn(root)('commit', '-qam', 'Hold two tasks');

  const window = await open(root, { width: 1440, height: 800 });
  await window.showRuns();
  await window.widenSideBar(400);
  await window.page.getByText('No runs yet').waitFor();
  await glance(window, 'welcome');

  await runInEditor(window, 'plans/add-reports.md');
  await held.reachedBy(2);
  await window.goToLine(102);
  await window.command('Fold All Except Selected');
  await window.command('Planloom: Show Graph');
  await window.webview.getByText('Draw bars').first().waitFor();
  await picture(window, 'run');

  await window.row(/^Task 5/).hover();
  await glance(window, 'hover');
  held.open();
  await window.notification('landed on').getByRole('button', { name: 'Show Changes' }).waitFor();
  await window.rowAction(/finished/, 'Show All Changes');
  await glance(window, 'finished');
}
