import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { planloom } from '../support/cli';
import { BRANCH, clashingRepo } from './harness/plans';
import { describeInEditor } from './harness/suite';

describeInEditor('a conflict with the base', (open) => {
  it('opens the same review as any other, and merges after the last file', async () => {
    const repo = clashingRepo({ 'menu.txt': 'bread\n' }, 'echo tea >> menu.txt', 'touch cake.txt');
    assert.equal((await repo.startInTerminal().finished).code, 0);
    repo.commit({ 'menu.txt': 'bread\nsoup\n' }, 'Add soup');
    assert.equal((await planloom(['runs', 'merge'], { cwd: repo.root })).code, 1);
    const window = await open(repo.root);
    await window.showRuns();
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
    assert.equal(readFileSync(repo.path('menu.txt'), 'utf8'), 'bread\nsoup\ntea\n');
    assert.equal(repo.git('status', '--porcelain'), '');
    await window.row(/^Conflict with main/).waitFor({ state: 'detached' });
  });
});
