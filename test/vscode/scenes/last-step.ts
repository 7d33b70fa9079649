import { keysOf } from '../harness/keys';
import { clashingRepo } from '../harness/plans';

/** By keyboard: a finished run meets a base that has moved, and is merged through a conflict. */
export async function scene({ open, glance, dialog }) {
  const repo = clashingRepo({ 'menu.txt': 'bread\n' }, 'echo tea >> menu.txt', 'true');
  await repo.startInTerminal().finished;
  repo.commit({ 'menu.txt': 'bread\nsoup\n' }, 'Add soup');
  const window = await open(repo.root);
  const keys = keysOf(window);

  await keys.command('Planloom: Focus on Runs View');
  await window.row(/^Shop, finished/).waitFor();
  await keys.openRow('Open a pull request');
  await dialog(window, 'pull-request', 'Cancel');
  await keys.openRow(/^Merge into main/);
  await dialog(window, 'merge-question', 'Merge');
  await window.notification('conflicts with').waitFor();
  await glance(window, 'base-conflict');
  await keys.openRow('What changed on each side');
  await window.webview.getByText('Add soup').waitFor();
  await glance(window, 'base-report');

  await keys.rowAction(/^menu\.txt/, 'Resolve Conflict');
  await window.mergeAction('Accept main').waitFor();
  await window.page.locator('.merge-editor .result .monaco-editor.focused').waitFor();
  await keys.command('Merge Editor: Accept All Combination');
  await window.page.getByText('0 Conflicts Remaining').waitFor();
  await keys.press('ControlOrMeta+Enter');
  await window.row('Merged into main').waitFor();
  await keys.command('Planloom: Open Report');
  await window.webview.getByText('Add tea').first().waitFor();
  await glance(window, 'merged');
}
