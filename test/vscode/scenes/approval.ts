import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createExampleRepo } from '../../../examples/scratch';
import { scratchFolder } from '../../support/repo';
import { buttonOn, decline, openGate } from '../harness/pages';

/** The example's two plans at the gate, wide and narrow, and a proposal that has become void. */
export async function scene({ open, picture, glance }) {
  const { root, teamPlan } = createExampleRepo(join(scratchFolder(), 'expenses'));
  const window = await open(root, { width: 1280, height: 860 });
  await window.command('View: Close Primary Side Bar');
  await window.openFile('plans/add-reports.md');
  let gate = await openGate(window);
  await picture(window, 'approval');
  await decline(window, gate);

  await window.openFile('plans/team-exports-and-limits.md');
  gate = await openGate(window);
  await glance(window, 'approval-team');
  await window.page.setViewportSize({ width: 560, height: 1400 });
  await glance(window, 'approval-narrow');
  writeFileSync(teamPlan, '### Task 1: Alone\n\n**depends_on:** Task 2\n');
  await buttonOn(gate, 'Save and review again').click();
  await gate.getByText('The plan cannot run').waitFor();
  await glance(window, 'approval-void');
}
