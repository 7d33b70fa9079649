import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { pageOf } from './harness/pages';
import { approve, BRANCH, runInEditor } from './harness/plans';
import { failingRepo, repairingRepo } from './harness/repairs';
import { describeInEditor } from './harness/suite';

describeInEditor('a run that needs repair', (open) => {
  it('says why a task is repaired or waits, and adds a proposed task with one approval', async () => {
    const repo = repairingRepo();
    const window = await open(repo.root);
    await runInEditor(window);
    await window.row(/^Task 1: Brew the tea, repairing.*The verify command failed/).waitFor();
    await window.row(/^Repair: The verify command failed/).waitFor();
    await window.row(/^Task 2: Pour it, waits for 1/).waitFor();
    await window.row('Its agent found that it needs Task 1').waitFor();
    await window.row('Final review, waits for all tasks').waitFor();
    repo.repairing.open();

    await window.row(/^Shop, running · 2\/2 · final review/).waitFor();
    repo.reviewing.open();
    await window.row(/^Shop, finished · 2\/2/).waitFor();
    await window.row(/^Final review, passed/).waitFor();
    await window.row('Wash the cups, proposed from Task 1').waitFor();
    assert.equal(repo.onBranch('2.txt'), 'hot');
    assert.deepEqual(await window.cutButtons('2 tasks landed'), []);

    await window.row('Add 1 proposed task…').click();
    const gate = await pageOf(window, 'approval');
    await gate.getByRole('region', { name: 'What changes' }).getByText('Wash the cups').waitFor();
    assert.equal(repo.git('ls-tree', BRANCH, '3.txt'), '');
    await approve(window);
    await window.row(/^Shop, finished · 3\/3/).waitFor();
    assert.equal(repo.onBranch('3.txt'), '');
    assert.equal(await window.row(/proposed/).count(), 0);
  });

  it('lands a failing test with a later task, takes a fix made by hand, and tidies up', async () => {
    const repo = failingRepo();
    const window = await open(repo.root);
    await runInEditor(window);
    await window.row(/^Shop, halted on a failure/).waitFor();
    await window.row(/^Task 1: Test the kettle, failed verify ·/).waitFor();
    await window.row('Land with a later task…').click();
    await window.choice('Task 2: Build the kettle').click();
    await window.row(/^Shop, halted on a failure · 2\/3/).waitFor();

    const { worktree, log } = (await repo.latestRun()).tasks[2];
    assert.ok(readFileSync(log, 'utf8').includes(`${worktree}/3.txt:cold`));
    writeFileSync(`${worktree}/3.txt`, 'hot\n');
    await window.rowAction(/^Shop/, 'Resume Run');
    await window.answer('Check and Land');
    await window.row(/^Shop, finished · 3\/3/).waitFor();

    // Until the branch is merged, the plan does not show that its tasks are done.
    await window.command('Planloom: Run Plan Concurrently');
    await window.answer('Merge…');
    await window.answer('Merge');
    await window.row(`Delete ${BRANCH}`).click();
    await window.answer('Delete');
    await window.row(`Delete ${BRANCH}`).waitFor({ state: 'detached' });
    assert.equal(repo.git('branch', '--list', BRANCH), '');
    assert.equal(repo.git('show', 'main:3.txt'), 'hot');
  });
});
