import { cloneWithRun } from '../../cli/imported';
import { buttonOn, openGate } from '../harness/pages';
import { gate, planOf } from '../harness/plans';
import { report, talkingRepo } from '../harness/talking';
import { repoWithPlan, shellTask } from '../harness/written-plans';

/** The choice to speed a plan up, two runs in the background, and the merge of an imported run. */
export async function scene({ open, glance, dialog }) {
  const fruit = ['apples', 'pears', 'plums'];
  const tasks = fruit.map((name, index) => shellTask(index + 1, `List ${name}`, `${name}/all.txt`));
  const config = 'configVersion: 1\nplanloom:\n  agent: shell\n  verify: "true"\n';
  const stall = repoWithPlan(`# Fruit\n\n${tasks.join('')}`, { 'guardrail.config.yaml': config });
  let window = await open(stall.root);
  await window.openFile('plan.md');
  const approval = await openGate(window);
  await glance(window, 'speed-offer');
  await buttonOn(approval, 'Add inferred depends_on and speed up').click();
  await approval.getByRole('status').getByText('3.0× as fast').waitFor();
  await glance(window, 'speed-taken');
  await buttonOn(approval, 'Approve and run').click();
  await window.row(/^Fruit, finished/).waitFor();

  window = await open((await cloneWithRun(stall)).root);
  await window.showRuns();
  await window.row(/^Merge into main/).click();
  await window.answer('Merge');
  await dialog(window, 'imported', 'Approve and Merge');

  const held = gate();
  const brew = `echo '{"cost_usd": 0.4}'\necho 'Heating the water'\n${held.wait}\ntouch 1.txt`;
  const repo = talkingRepo(
    [
      { name: 'Brew the tea', script: brew },
      { name: 'Bake', script: report({ task_status: 'question', message: 'Scones or cake?' }) },
    ],
    {
      files: { 'dishes.md': planOf([{ name: 'Wash', script: 'true' }]).replace('Shop', 'Dishes') },
    },
  );
  await repo.planloom('run', 'plan.md', '--yes', '--detach');
  window = await open(repo.root);
  await window.showRuns();
  await window.widenSideBar(400);
  await window.openFile('plan.md');
  await window.row(/^Task 2: Bake, has a question/).waitFor();
  await glance(window, 'detached');
  await repo.planloom('run', 'dishes.md', '--yes', '--detach', '--alongside');
  await window.statusItem('in 2 runs').waitFor();
  await glance(window, 'several-runs');
  held.open();
  await window.row(/^Dishes, finished/).waitFor();
  await window.row(/^Shop, waiting/).waitFor();
}
