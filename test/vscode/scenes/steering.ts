import { readFileSync } from 'node:fs';
import { buttonOn, openGate, pageOf } from '../harness/pages';
import { approve, gate } from '../harness/plans';
import { byTurn, report, talkingRepo } from '../harness/talking';

/** A run that asks, is reviewed line by line, ends with a concern, and gives the next a forecast. */
export async function scene({ open, glance }) {
  const held = gate();
  const message = 'Should `brew()` take minutes or seconds?\nIts two callers disagree.';
  const concerns = ['The test of the kettle is skipped: it needs a network.'];
  const findings = [{ file: '1.txt', line: 1, message: 'The water is never boiled.' }];
  const repo = talkingRepo(
    [
      {
        name: 'Brew the tea',
        script: byTurn(
          `printf 'water\\nleaves\\n' > 1.txt\n${report({ task_status: 'question', message })}`,
          `sleep 4\n${report({ task_status: 'done', concerns })}`,
        ),
      },
      { name: 'Bake the scones', script: `echo 'Heating the oven'\n${held.wait}\ntouch 2.txt` },
      { name: 'Taste it', needs: 'Task 1' },
    ],
    {
      settings: { verify: 'sleep 3', review: { agent: 'critic', rounds: 1 } },
      reviewer: `sleep 5\nif [ $PLANLOOM_TASK_ID = 1 ]; then\n${report({ verdict: 'changes', findings })}\nelse\n${report({ verdict: 'pass' })}\nfi`,
    },
  );
  const window = await open(repo.root, { height: 1000 });
  await window.openFile('plan.md');
  const page = await openGate(window);
  await buttonOn(page, 'Make manual: Task 3').click();
  await page.getByRole('region', { name: 'Manual tasks' }).waitFor();
  await approve(window);

  await window.statusItem('needs you').click();
  await pageOf(window, 'waiting');
  await window.lens('Answer').waitFor();
  await glance(window, 'question');
  const plan = readFileSync(repo.path('plan.md'), 'utf8');
  repo.write({ 'plan.md': `${plan}\nUse the good cups.\n` });
  await window.lens('Apply my edits to the run').click();
  const amendment = await pageOf(window, 'approval');
  await amendment.getByRole('region', { name: 'What changes' }).waitFor();
  await glance(window, 'amendment');
  await buttonOn(amendment, 'Decline').click();
  repo.write({ 'plan.md': plan });
  held.open();
  const cards = await pageOf(window, 'waiting');
  await cards.locator('textarea').fill('Seconds.');
  await buttonOn(cards, 'Send').click();

  await window.row(/^Task 1: .*needs your review/).click();
  await buttonOn(await pageOf(window, 'waiting'), 'Show Changes').click();
  await window.comment('leaves', 'Name the kind.');
  await window.draft('Draft for Task 1').waitFor();
  await glance(window, 'review');

  await window.rowAction(/^Task 1: Brew the tea,/, 'Accept Task');
  await window.row(/^Task 3: Taste it, is for you/).waitFor();
  await buttonOn(await pageOf(window, 'waiting'), 'Mark as Done').click();
  await window.row(/^Shop, finished/).waitFor();
  await window.command('View: Close Editor');
  await window.command('Planloom: Show Graph');
  await buttonOn(await pageOf(window, 'graph'), 'Run').click();
  await glance(window, 'last-step');

  await window.command('View: Close All Editors');
  await window.openFile('plan.md');
  await openGate(window);
  await glance(window, 'offers');
}
