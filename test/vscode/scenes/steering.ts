import { readFileSync } from 'node:fs';
import { keysOf } from '../harness/keys';
import { buttonOn, pageOf } from '../harness/pages';
import { gate } from '../harness/plans';
import { byTurn, report, talkingRepo } from '../harness/talking';

/** By keyboard: a run that asks, is reviewed, ends with a concern, and gives the next a forecast. */
export async function scene({ open, glance, dialog }) {
  const held = gate();
  const message =
    'Should `brew()` take minutes or seconds?\nIts two callers disagree:\n\n```js\nbrew(3);\nlog(`Steeping for ${brew(180)}`);\n```';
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
  const { keyboard } = window.page;
  const keys = keysOf(window);
  await keys.openFile('plan.md');
  await keys.command('Planloom: Run Plan Concurrently');
  const page = await pageOf(window, 'approval');
  await keys.use(buttonOn(page, 'Make manual: Task 3'));
  await page.getByRole('region', { name: 'Manual tasks' }).waitFor();
  await glance(window, 'manual');
  await keys.use(buttonOn(page, 'Approve and run'), 'Shift+Tab');

  await window.statusItem('needs you').waitFor();
  await keys.command('Planloom: Answer Task');
  await (await pageOf(window, 'waiting')).locator('textarea:focus').waitFor();
  await keyboard.type('Seconds.');
  await glance(window, 'question');
  const plan = readFileSync(repo.path('plan.md'), 'utf8');
  repo.write({ 'plan.md': `${plan}\nUse the good cups.\n` });
  await window.lens('Apply my edits to the run').waitFor();
  await keys.command('Planloom: Apply My Edits to the Run');
  const amendment = await pageOf(window, 'approval');
  await amendment.getByRole('region', { name: 'What changes' }).waitFor();
  await keys.reach(buttonOn(amendment, 'Decline'), 'Tab');
  await glance(window, 'amendment');
  await keys.press('Enter');
  repo.write({ 'plan.md': plan });
  held.open();
  await keys.command('Planloom: Answer Task');
  await (await pageOf(window, 'waiting')).locator('textarea:focus').waitFor();
  await keys.press('ControlOrMeta+Enter');

  await window.row(/^Task 1: .*needs your review/).waitFor();
  await keys.openRow(/^Task 1: .*needs your review/);
  await keys.use(buttonOn(await pageOf(window, 'waiting'), 'Show Changes'));
  await window.page.locator('.editor.modified .monaco-editor.focused').waitFor();
  await keys.press('ArrowDown');
  await keys.command('Planloom: Comment on This Line');
  await window.page.locator('.quick-input-title', { hasText: '1.txt:' }).waitFor();
  await keyboard.type('Name the kind.\n');
  await window.draft('Draft for Task 1').waitFor();
  await glance(window, 'review');

  await keys.rowAction(/^Task 1: Brew the tea,/, 'Accept Task');
  await dialog(window, 'unsent', 'Accept Anyway');
  await window.row(/^Task 3: Taste it, is for you/).waitFor();
  await keys.openRow(/^Task 3: Taste it, is for you/);
  await keys.reach(buttonOn(await pageOf(window, 'waiting'), 'Mark as Done'), 'Tab');
  await glance(window, 'by-hand');
  await keys.press('Enter');
  await window.row(/^Shop, finished/).waitFor();
  await keys.command('View: Close All Editors');
  await keys.openFile('plan.md');
  await keys.command('Planloom: Show Graph');
  const graph = await pageOf(window, 'graph');
  await keys.command('View: Focus Next Editor Group');
  await keys.use(buttonOn(graph, 'Run'));
  await glance(window, 'timeline');

  await keys.command('View: Close All Editors');
  await keys.command('Notifications: Clear All Notifications');
  repo.write({ 'plan.md': plan.replace(/\*\*agent:\*\* human\n+/, '') });
  await keys.openFile('plan.md');
  await keys.command('Planloom: Run Plan Concurrently');
  await dialog(window, 'unmerged', 'Start a New Run');
  const next = await pageOf(window, 'approval');
  await keys.reach(buttonOn(next, 'Speed up this run'), 'Tab');
  await glance(window, 'offers');
  await keys.press('Enter');
  await next.locator('[data-gate="open"] dd', { hasText: 'this can waste money' }).waitFor();
}
