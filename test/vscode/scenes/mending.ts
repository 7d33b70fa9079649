import { keysOf } from '../harness/keys';
import { buttonOn, pageOf } from '../harness/pages';
import { BRANCH, gate } from '../harness/plans';
import { byTurn, talkingRepo } from '../harness/talking';

/** By keyboard: a run is paused, an agent resolves its conflict, and a failed task is mended by hand. */
export async function scene({ open, glance, dialog }) {
  const held = gate();
  const afterTea = `until git cat-file -e ${BRANCH}:1.txt; do sleep 0.1; done`;
  const repo = talkingRepo(
    [
      { name: 'Add tea', script: `${held.wait}\ntouch 1.txt\necho tea >> menu.txt` },
      {
        name: 'Add cake',
        script: byTurn(
          `${afterTea}\ntouch 2.txt\necho cake >> menu.txt`,
          "printf 'bread\\ntea\\ncake\\n' > menu.txt",
        ),
      },
      { name: 'Serve', script: 'exit 1', needs: 'Task 2' },
    ],
    { files: { 'menu.txt': 'bread\n' } },
  );
  const window = await open(repo.root);
  const keys = keysOf(window);
  await keys.openFile('plan.md');
  await keys.command('Planloom: Run Plan Concurrently');
  await keys.use(buttonOn(await pageOf(window, 'approval'), 'Approve and run'));
  await window.row(/^Task 2: .*running/).waitFor();
  await keys.command('Planloom: Pause Run');
  await window.row(/^Shop, pausing/).waitFor();
  await glance(window, 'pausing');

  held.open();
  await window.tab('Conflict in Task 2').waitFor();
  await glance(window, 'agent-resolves');
  await keys.openRow('Have the agent resolve it');
  await window.row(/^Task 3: .*failed/).waitFor();
  await keys.rowAction(/^Task 3/, "Open Agent's Session");
  await window.page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
  await glance(window, 'session');
  await window.page.keyboard.type('touch 3.txt; exit\n');
  await window.notification('as you have left it').waitFor();
  await glance(window, 'session-ended');
  await keys.command('Notifications: Accept Notification Primary Action');
  await keys.answer('Accept');
  await window.row(/^Shop, finished/).waitFor();
  await keys.command('Planloom: Clean Up Run');
  await dialog(window, 'clean-up', 'Cancel');
}
