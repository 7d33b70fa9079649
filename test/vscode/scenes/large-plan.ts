import { buttonOn, openGate, pageOf } from '../harness/pages';
import { gate } from '../harness/plans';
import { largePlan, repoWithPlan } from '../harness/written-plans';

/** Fifty tasks at the gate and in the graph, before and during their run. */
export async function scene({ open, glance }) {
  const held = gate();
  const plan = largePlan((id) => (id > 4 ? `${held.wait}\n` : ''));
  const repo = repoWithPlan(plan, { 'package.json': '{}\n', 'package-lock.json': '{}\n' });
  repo.write({ 'notes.txt': 'Not committed\n' });
  const window = await open(repo.root, { width: 1440, height: 900 });
  await window.openFile('plan.md');
  const approval = await openGate(window);
  await glance(window, 'large-approval');
  await approval.getByRole('searchbox').fill('refunds');
  await glance(window, 'large-tasks');
  await buttonOn(approval, 'Approve and run').click();
  await held.reachedBy(3);
  await window.command('Planloom: Show Graph');
  const graph = await pageOf(window, 'graph');
  await glance(window, 'large-run');
  await graph.getByText('Start', { exact: true }).scrollIntoViewIfNeeded();
  await glance(window, 'large-timeline');
  await window.command('Planloom: Cancel Run');
  await window.answer('Stop Agents');
  await graph
    .getByRole('status')
    .getByText(/Cancelled|Halted/)
    .waitFor();
}
