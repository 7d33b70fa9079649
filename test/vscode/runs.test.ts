import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { until } from '../support/until';
import { approve, BRANCH, gate, planRepo, runInEditor } from './harness/plans';
import { describeInEditor } from './harness/suite';

const finished = (window) => window.row(/^Shop, finished/).waitFor();

describeInEditor('the runs view', (open) => {
  it('shows a run from a terminal live, with its log, worktree and changes', async () => {
    const [held, steeping] = [gate(), gate()];
    const talk = `seq 100\necho boiling\n${steeping.wait}\nseq -f steep%g 100\n${held.wait}`;
    const repo = planRepo([
      {
        name: 'Brew $(zap) *tea*',
        script: `echo green > 1.txt\necho '{"cost_usd": 0.25}'\n${talk}\necho poured`,
      },
      { name: 'Serve', script: 'echo cups > 2.txt', needs: 'Task 1' },
    ]);
    const window = await open(repo.root);
    await window.openFile('plan.md');
    const terminal = repo.startInTerminal();

    await window.statusItem('Planloom 0/2').click();
    await window.row(/^Task 1: .*running.*\$0\.25.*boiling/).waitFor();
    assert.equal(
      await window
        .row(/^Task 1/)
        .locator('.codicon-zap')
        .count(),
      0,
    );
    await window.row(/^Task 2: Serve, waits for 1/).waitFor();
    await window.page.locator('.activitybar a[aria-label*="1 task is running"]').waitFor();
    await until('states beside the headings', async () =>
      /● running/.test(await window.decorations()),
    );

    await window.row(/^Task 2/).click();
    await window.statusItem('Ln 21, Col 1').waitFor();
    await window.rowAction(/^Task 1/, 'Show Task Changes');
    await window.editorText('green').waitFor();
    await window.rowAction(/^Task 1/, 'Open Worktree in Terminal');
    await window.page.locator('.terminal-wrapper.active').waitFor();
    await window.rowAction(/^Task 1/, 'Show Log');
    await window.editorText('boiling').waitFor();

    // A reader who has scrolled up stays there, even with the log's end still in view.
    const { keyboard } = window.page;
    const scroll = async (key, lines) => {
      for (let line = 0; line < lines; line++) await keyboard.press(`Control+${key}`);
    };
    await window.editorText('boiling').click();
    await scroll('ArrowDown', 6);
    await scroll('ArrowUp', 2);
    await window.command('Planloom: Refresh Runs');
    steeping.open();
    await window.editorText(/^steep1$/).waitFor();
    await window.row(/^Task 1: .*steep100/).waitFor();
    await window.command('Planloom: Refresh Runs');
    await window.editorText('boiling').click();
    await keyboard.press('Control+End');
    held.open();
    await window.editorText('poured').waitFor();

    await finished(window);
    assert.equal((await terminal.finished).code, 0);
    await window.statusItem('Planloom').waitFor({ state: 'hidden' });
    await window.rowAction(/^Shop/, 'Show All Changes');
    await window.editorText('cups').waitFor();
    await window.rowAction(/^Shop/, 'Open Report');
    await window.tab(/report\.md/).waitFor();

    await window.rowAction(/^Shop/, 'Open Pull Request');
    await window.answer('Push and Open');
    await window.notification(/remote/).waitFor();

    await window.rowAction(/^Shop/, 'Clean Up Run');
    await window.answer('Clean Up');
    await window.page.getByText('No runs yet').waitFor();
    assert.equal(repo.onBranch('2.txt'), 'cups');
  });

  it('cancels, resumes, and asks for approval again when the plan has changed', async () => {
    const held = gate();
    const repo = planRepo([
      { name: 'Brew', script: `${held.wait}\necho green > 1.txt` },
      { name: 'Serve', script: 'echo no cups | tee 2.txt; exit 3', needs: 'Task 1' },
    ]);
    const window = await open(repo.root);
    await runInEditor(window);
    await held.reachedBy(1);
    await window.command('Planloom: Cancel Run');
    await window.answer('Stop Agents');
    await window.row(/^Shop, cancelled/).waitFor();
    assert.throws(() => process.kill(held.arrivals()[0], 0), /ESRCH/);

    held.open();
    await window.rowAction(/^Shop/, 'Resume Run');
    await window.answer('Start Again');
    await window.row(/^Task 2: Serve, failed/).waitFor();
    await window.notification('The run halted').getByRole('button', { name: 'Show Log' }).click();
    await window.editorText(/no.cups/).waitFor();

    const plan = readFileSync(repo.path('plan.md'), 'utf8');
    writeFileSync(
      repo.path('plan.md'),
      plan.replace('echo no cups | tee 2.txt; exit 3', 'echo cups > 2.txt'),
    );
    await window.rowAction(/^Task 2/, 'Retry Task');
    await approve(window);
    await finished(window);
    await window.notification(`2 tasks landed on ${BRANCH}`).waitFor();
    assert.equal(repo.onBranch('2.txt'), 'cups');

    // The failed attempt was saved, but no task is left unlanded.
    await window.rowAction(/^Shop/, 'Clean Up Run');
    await window.answer('Clean Up');
    await window.notification('All the work of this run had landed').waitFor();
  });

  it('asks about all interrupted tasks at once, and can land what they left', async () => {
    const held = gate();
    const repo = planRepo(
      [1, 2].map((id) => ({ name: `Part ${id}`, script: `echo half > ${id}.txt\n${held.wait}` })),
    );
    const terminal = repo.startInTerminal();
    await held.reachedBy(2);
    const window = await open(repo.root);
    await window.showRuns();
    await window.rowAction(/^Shop, running/, 'Cancel Run');
    await window.answer('Stop Agents');
    assert.equal((await terminal.finished).code, 1);

    await window.rowAction(/^Shop, cancelled/, 'Resume Run');
    assert.match(await window.dialog.innerText(), /2 tasks were interrupted.*Part 1.*Part 2/s);
    await window.dialog.locator('.monaco-button:focus', { hasText: 'Continue' }).waitFor();
    await window.answer('Land Partial Work');
    await finished(window);
    assert.deepEqual([repo.onBranch('1.txt'), repo.onBranch('2.txt')], ['half', 'half']);
    assert.equal(held.arrivals().length, 2);
  });

  it('continues a run whose window has closed, and shows it live when the window is back', async () => {
    const [early, late, quiet] = [gate(), gate(), gate()];
    const chatter = `for i in $(seq 20000); do ${quiet.isOpen} && break; echo "line $i"; sleep 0.05; done &`;
    const repo = planRepo([
      { name: 'Ends with no window', script: `${early.wait}\necho one > 1.txt` },
      {
        name: 'Outlives it',
        script: `echo before > 2.txt\n${chatter}\n${late.wait}\necho after >> 2.txt`,
      },
      { name: 'Starts after it', script: 'cat 1.txt 2.txt > 3.txt', needs: 'Task 1, Task 2' },
    ]);
    const window = await open(repo.root);
    await runInEditor(window);
    await Promise.all([early.reachedBy(1), late.reachedBy(1)]);
    // However often a row changes, it is still redrawn, and a click on it is not lost.
    const row = window.row(/^Task 2.*line \d/);
    const { x, y } = await until('the row', () => row.boundingBox());
    const shownLine = async () => /line \d+/.exec(await row.getAttribute('aria-label'))[0];
    // Each click waits for a redraw. Unpaced clicks would queue more work than a busy window can do.
    for (let redraws = 0; redraws < 5; redraws++) {
      const before = await shownLine();
      await window.page.mouse.click(x + 60, y + 10);
      await until('the row to follow its agent', async () => (await shownLine()) !== before);
    }
    await window.statusItem('Ln 15, Col 1').waitFor();
    quiet.open();
    assert.equal(await window.page.locator('.notification-toast .codicon-error').count(), 0);
    // With no plan open, only the run itself can bring Planloom back.
    await window.command('View: Close All Editors');
    await window.command('View: Show Explorer');
    const lock = repo.path('.claude/run-state/repo.lock');
    const [address, lease] = [window.page.url(), readFileSync(lock, 'utf8')];
    await window.page.goto('about:blank');
    await until('a background process to take the run', () => readFileSync(lock, 'utf8') !== lease);
    early.open();
    await until('the task to land', () => repo.git('ls-tree', BRANCH, '1.txt'));
    await window.page.goto(address);

    await window.row(/^Task 1: .*landed/).waitFor();
    await window.row(/^Task 2: .*running/).waitFor();
    late.open();
    await finished(window);
    await window.notification('3 tasks landed').waitFor();
    assert.equal(repo.onBranch('3.txt'), 'one\nbefore\nafter');
    assert.deepEqual([early.arrivals().length, late.arrivals().length], [1, 1]);
  });

  it('names the cause when a log is damaged', async () => {
    const repo = planRepo([{ name: 'Brew', script: 'echo green > 1.txt' }]);
    await repo.startInTerminal().finished;
    const state = repo.path('.claude/run-state');
    const log = readdirSync(state)
      .map((name) => `${state}/${name}/events.ndjson`)
      .find(existsSync);
    const window = await open(repo.root);
    await window.showRuns();
    await finished(window);
    appendFileSync(log, 'not an event\n{}\n');
    await window.row(/events\.ndjson/).waitFor();
  });
});
