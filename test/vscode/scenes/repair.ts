import { runInEditor } from '../harness/plans';
import { failingRepo, repairingRepo } from '../harness/repairs';

/** A run that repairs itself and proposes a task, and one whose failed checks need the user. */
export async function scene({ open, picture, glance, dialog }) {
  const repo = repairingRepo();
  let window = await open(repo.root, { height: 560 });
  await window.widenSideBar(560);
  await runInEditor(window);
  await window.row(/^Task 1: .*repairing/).waitFor();
  await window.row(/^Task 2: .*waits for 1/).waitFor();
  await picture(window, 'repair');
  repo.repairing.open();
  await window.row(/^Final review/).waitFor();
  await glance(window, 'final-review');
  repo.reviewing.open();
  await window.row(/^Merge into main/).waitFor();
  await glance(window, 'proposed');

  window = await open(failingRepo().root, { height: 560 });
  await window.widenSideBar(400);
  await runInEditor(window);
  await window.row(/^Shop, halted/).waitFor();
  await window.row('Land with a later task…').click();
  await window.choice('Task 2').waitFor();
  await glance(window, 'land-with');
  await window.choice('Task 2').click();
  await window.row(/^Shop, halted on a failure · 2\/3/).waitFor();
  await window.rowAction(/^Shop/, 'Resume Run');
  await dialog(window, 'failed-check', 'Cancel');
}
