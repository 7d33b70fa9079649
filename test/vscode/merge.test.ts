import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { cloneWithRun } from '../cli/imported';
import { BRANCH, clashingRepo } from './harness/plans';
import { describeInEditor } from './harness/suite';

describeInEditor('a conflict with the base', (open) => {
  it('is met once an imported run is approved, opens the usual review, and then merges', async () => {
    const repo = clashingRepo({ 'menu.txt': 'bread\n' }, 'echo tea >> menu.txt', 'touch cake.txt');
    assert.equal((await repo.startInTerminal().finished).code, 0);
    repo.commit({ 'menu.txt': 'bread\nsoup\n' }, 'Add soup');
    const clone = await cloneWithRun(repo);
    const window = await open(clone.root);
    await window.showRuns();
    for (const answer of ['Cancel', 'Approve and Merge']) {
      assert.equal(await window.row(/^Conflict with main/).count(), 0);
      await window.row(/^Merge into main/).click();
      await window.answer('Merge');
      await window.dialog.getByText(/It was imported[^]*No verify command/).waitFor();
      await window.answer(answer);
    }
    await window.row(/^Conflict with main/).waitFor();
    await window.row('What changed on each side').click();
    await window.webview.getByText('Add soup').waitFor();
    await window.row(/^menu\.txt, changed by both/).click();
    await window.tab(`menu.txt: main ↔ ${BRANCH}`).waitFor();

    await window.rowAction(/^menu\.txt/, 'Resolve Conflict');
    await window.mergeAction('Accept main').click();
    await window.mergeAction(/^(Accept|Append) feature/).click();
    await window.titleButton('Complete Merge').click();
    await window.notification('into main').waitFor();
    assert.equal(readFileSync(`${clone.root}/menu.txt`, 'utf8'), 'bread\nsoup\ntea\n');
    assert.equal(clone.git('status', '--porcelain'), '');
    await window.row(/^Conflict with main/).waitFor({ state: 'detached' });
  });
});
