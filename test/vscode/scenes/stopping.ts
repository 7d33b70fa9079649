import { keysOf } from '../harness/keys';
import { buttonOn, pageOf } from '../harness/pages';
import { gate, planOf } from '../harness/plans';
import { byTurn, talkingRepo } from '../harness/talking';

/** By keyboard: some tasks of a plan are told, stopped, skipped, cancelled and resumed. */
export async function scene({ open, glance, dialog }) {
  const held = gate();
  const slow = (id) => `echo half > ${id}.txt\necho 'Waiting for the kettle'\n${held.wait}`;
  const repo = talkingRepo(
    [
      { name: 'Brew the tea', script: slow(1) },
      { name: 'Bake the scones', script: slow(2) },
      { name: 'Sweep the floor', needs: 'Task 2' },
      { name: 'Serve', script: byTurn('exit 1', 'touch 4.txt'), needs: 'Task 1' },
    ],
    { files: { 'dishes.md': planOf([{ name: 'Wash', script: 'touch 1.txt' }]) } },
  );
  const window = await open(repo.root);
  const { keyboard } = window.page;
  const keys = keysOf(window);

  await keys.openFile('plan.md');
  await keys.command('Planloom: Run Some Tasks');
  for (const task of ['Task 3', 'Task 4']) {
    await keys.reach(window.choice(task), 'ArrowDown');
    await keys.press('Space');
  }
  await glance(window, 'some-tasks');
  await keys.press('Enter');
  const page = await pageOf(window, 'approval');
  await keys.use(buttonOn(page, 'Rename the branch'));
  await window.page.locator('.quick-input-title', { hasText: 'Branch' }).waitFor();
  await keyboard.type('afternoon');
  await glance(window, 'branch');
  await keys.press('Enter');
  await page.getByRole('status').getByText('lands on afternoon').waitFor();
  await keys.use(buttonOn(page, 'Approve and run'), 'Shift+Tab');
  await held.reachedBy(2);

  await keys.openFile('dishes.md');
  await keys.command('Planloom: Run Plan Concurrently');
  await dialog(window, 'alongside', 'Cancel');
  await keys.openFile('plan.md');
  await keys.rowAction(/^Task 1/, 'Tell Task');
  await window.page.locator('.quick-input-title', { hasText: 'Tell Task 1' }).waitFor();
  await keyboard.type('Use the green tea.');
  await glance(window, 'tell');
  await keys.press('Enter');
  await window.row(/^Task 1: .*turn 2/).waitFor();

  await keys.command('Planloom: Stop Task');
  await window.choice('Task 2').waitFor();
  await glance(window, 'which-task');
  await keys.choose('Task 2');
  await keys.rowAction(/^Task 2: .*stopped/, 'Accept Task');
  await dialog(window, 'accept', 'Cancel');
  await keys.rowAction(/^Task 3/, 'Skip Task');
  await dialog(window, 'skip', 'Skip');
  await window.row(/^Task 3: .*skipped/).waitFor();
  await keys.command('Planloom: Cancel Run');
  await dialog(window, 'cancel', 'Stop Agents');
  await window.row(/^Shop, cancelled/).waitFor();

  held.open();
  await keys.command('Planloom: Run Plan Concurrently');
  await dialog(window, 'unfinished', 'Resume');
  await window.dialog.getByText('interrupted').waitFor();
  await dialog(window, 'interrupted', 'Continue');
  await window.notification('The run halted').waitFor();
  await glance(window, 'failed');
  await keys.command('Planloom: Continue Task');
  await window.row(/^Shop, finished/).waitFor();
  await glance(window, 'left-out');
}
