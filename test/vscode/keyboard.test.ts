import assert from 'node:assert/strict';
import { keysOf } from './harness/keys';
import { pageOf } from './harness/pages';
import { clashingRepo } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { byTurn, report, talkingRepo } from './harness/talking';

describeInEditor('by keyboard alone', (open) => {
  it('goes from a plan through a conflict to the finished run', async () => {
    const add = (word) => `echo ${word} >> menu.txt`;
    const repo = clashingRepo({ 'menu.txt': 'bread\n' }, add('tea'), add('cake'));
    const window = await open(repo.root);
    const { press, reach, use, openFile, rowAction, command } = keysOf(window);

    await openFile('plan.md');
    await command('Planloom: Run Plan Concurrently');
    await use(window.webview.getByRole('button', { name: /^Approve/ }));

    await window.notification('conflicts with').waitFor();
    await command('Planloom: Focus on Runs View');
    await reach(window.row(/^menu\.txt/), 'ArrowDown');
    await use(window.row(/^menu\.txt/).getByRole('button', { name: 'Resolve Conflict' }));

    await window.mergeAction('Accept Task 1').waitFor();
    // The merge editor gets the keyboard last of all, which would close the palette.
    await window.page.locator('.merge-editor .result .monaco-editor.focused').waitFor();
    await command('Merge Editor: Accept All Combination');
    await window.page.getByText('0 Conflicts Remaining').waitFor();
    await press('ControlOrMeta+Enter');
    await window.row(/^Shop, finished/).waitFor();
    assert.equal(repo.onBranch('menu.txt'), 'bread\ntea\ncake');

    await rowAction(/^Task 2/, 'Show Task Changes');
    await window.tab(/Task 2: Add cake/).waitFor();
  });

  it('goes from a question through a comment to the merge', async () => {
    const asks = `echo water > 1.txt\n${report({ task_status: 'question', message: 'Which tea?' })}`;
    const obeys = `echo "$prompt" | grep -o 'oolong\\|hotter' | tail -1 > 1.txt`;
    const repo = talkingRepo([{ name: 'Brew', script: byTurn(asks, obeys) }]);
    assert.equal((await repo.startInTerminal().finished).code, 1);
    const window = await open(repo.root);
    const { page } = window;
    const { press, openRow, command } = keysOf(window);

    await command('Planloom: Answer Task');
    await (await pageOf(window, 'waiting')).locator('textarea:focus').waitFor();
    await page.keyboard.type('oolong');
    await press('ControlOrMeta+Enter');
    await window.row(/^Shop, finished/).waitFor();

    assert.doesNotMatch(await window.row(/^Task 1: Brew, landed/).innerText(), /Which tea/);
    await command('Planloom: Show All Changes');
    await window.editorText('oolong').waitFor();
    await page.locator('.editor.modified .monaco-editor.focused').waitFor();
    await command('Planloom: Comment on This Line');
    await page.locator('.quick-input-title', { hasText: '1.txt:1' }).waitFor();
    await page.keyboard.type('hotter\n');
    await window.statusItem('Send 1 comment').waitFor();
    await command('Planloom: Send Comments');
    await window.row(/^Task 1: Brew, landed · turn 3/).waitFor();
    await window.row(/^Shop, finished/).waitFor();

    await openRow(/^Merge into main/);
    await window.dialog.locator('.monaco-button:focus', { hasText: 'Merge' }).waitFor();
    await press('Enter');
    await window.row('Merged into main').waitFor();
    assert.equal(repo.git('show', 'main:1.txt'), 'hotter');
  });
});
