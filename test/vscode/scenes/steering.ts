import { buttonOn, openGate, pageOf } from '../harness/pages';
import { approve } from '../harness/plans';
import { byTurn, report, talkingRepo } from '../harness/talking';

/** A run that asks, is reviewed line by line, and ends with a concern. */
export async function scene({ open, glance }) {
  const message = 'Should `brew()` take minutes or seconds?\nIts two callers disagree.';
  const concerns = ['The test of the kettle is skipped: it needs a network.'];
  const repo = talkingRepo(
    [
      {
        name: 'Brew the tea',
        script: byTurn(
          `printf 'water\\nleaves\\n' > 1.txt\n${report({ task_status: 'question', message })}`,
          `sleep 4\n${report({ task_status: 'done', concerns })}`,
        ),
      },
      { name: 'Taste it', needs: 'Task 1' },
    ],
    { settings: { verify: 'sleep 3' } },
  );
  const window = await open(repo.root);
  await window.openFile('plan.md');
  const gate = await openGate(window);
  await buttonOn(gate, 'Make manual: Task 2').click();
  await gate.getByRole('region', { name: 'Manual tasks' }).waitFor();
  await glance(window, 'offers');
  await approve(window);

  await window.statusItem('needs you').click();
  await buttonOn(await pageOf(window, 'waiting'), 'Show Changes').click();
  await window.comment('leaves', 'Seconds, and name the unit.');
  await window.draft('Draft for Task 1').waitFor();
  await glance(window, 'question');

  await window.statusItem('Send 1 comment').click();
  await window.row(/^Task 2: Taste it, is for you/).waitFor();
  await window.command('Planloom: Accept Task');
  await window.row(/^Shop, finished/).waitFor();
  await window.command('View: Close Editor');
  await window.command('Planloom: Show Graph');
  await pageOf(window, 'graph');
  await glance(window, 'last-step');
}
