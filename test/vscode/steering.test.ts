import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { until } from '../support/until';
import { buttonOn, decline, openGate, pageOf } from './harness/pages';
import { approve, BRANCH, CONFIG, gate, planOf, planRepo, runInEditor } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { byTurn, report, talkingRepo } from './harness/talking';

const MARKUP = '<img src=x> **hot** $(zap) [or iced](command:workbench.action.closeWindow)';
const QUESTION = `Which tea?\n${MARKUP}\n${'It matters for the pot. '.repeat(40)}The end.`;

const SNIPPET = 'if (tea) {\n  pour(`${cups} cups`);\n}';
const WITH_CODE = `${QUESTION}\n\n\`\`\`js\n${SNIPPET}\n\`\`\`\n\nOr \`\${pots} pots\` in \`brew()\`?`;

const finished = (window) => window.row(/^Shop, finished/).waitFor();
const heard = (word, file) => `echo "$prompt" | grep -o '${word}' | tail -1 > ${file}`;

describeInEditor('steering a run', (open) => {
  it("answers a question in place, takes a terminal's command, and leads with concerns", async () => {
    const held = gate();
    const repo = talkingRepo([
      {
        name: 'Brew',
        script: byTurn(
          `echo water > 1.txt\n${report({ task_status: 'question', message: WITH_CODE })}`,
          `${heard('oolong', '1.txt')}\n${report({ task_status: 'done', concerns: [MARKUP] })}`,
        ),
      },
      { name: 'Bake', script: byTurn(held.wait, heard('scones', '2.txt')) },
      { name: 'Serve', script: 'cat 1.txt > 3.txt', needs: 'Task 1' },
    ]);
    const window = await open(repo.root);
    const { page } = window;
    await runInEditor(window);

    const toast = window.notification('Task 1: Brew has a question');
    await window.statusItem('1 task needs you').waitFor();
    await page.locator('.activitybar a[aria-label*="1 task needs you"]').waitFor();
    await window.row(/^Task 1: Brew, has a question/).waitFor();
    await window.lens('Answer').waitFor();
    await toast.getByRole('link', { name: 'Answer' }).click();
    await toast.waitFor({ state: 'detached' });
    let card = await pageOf(window, 'waiting');
    assert.deepEqual(await card.locator('.said > *').allInnerTexts(), [
      QUESTION,
      SNIPPET,
      'Or `${pots} pots` in brew()?',
    ]);
    await window.row(/^Shop, running · 1 task needs you · 0\/3/).waitFor();
    assert.equal(await page.locator('.codicon-zap').count(), 0);
    await card.locator('textarea:focus').waitFor();
    await page.keyboard.type('Make it oolong');
    await buttonOn(card, 'Show Changes').click();
    await window.editorText('water').waitFor();

    // The editor drives this run, and the other task goes on meanwhile.
    await held.reachedBy(1);
    assert.equal((await repo.planloom('task', 'tell', '2', 'Make scones')).code, 0);
    await window.row(/^Task 2: Bake, landed · turn 2/).waitFor();
    await window.row(/^Shop, waiting/).waitFor();

    await window.command('View: Close All Editors');
    await window.command('View: Show Explorer');
    await window.reload();
    await window.statusItem('1 task needs you').click();
    card = await pageOf(window, 'waiting');
    assert.equal(await card.locator('textarea').inputValue(), 'Make it oolong');
    await card.locator('textarea').press('Control+Enter');

    await finished(window);
    assert.deepEqual([repo.onBranch('2.txt'), repo.onBranch('3.txt')], ['scones', 'oolong']);
    const end = window.notification(/Task 1: <img src=x> \*\*hot/);
    await end.waitFor();
    assert.equal(await end.locator('.notification-list-item-message a').count(), 0);
    assert.match(await window.row(/./).nth(1).innerText(), /Task 1: .*<img src=x> \*\*hot/);
    assert.equal(await page.locator('.codicon-zap').count(), 0);
  });

  it("stops, skips, amends and pauses a terminal's run, and resumes it from the plan", async () => {
    const [brewing, baking] = [gate(), gate()];
    const costing = `for i in $(seq 1000 9000); do echo "{\\"cost_usd\\": 0.10$i}"; sleep 0.2; done &`;
    const repo = talkingRepo([
      {
        name: 'Brew',
        script: byTurn(
          `echo half > 1.txt\necho '{"cost_usd": 0.2}'\n${brewing.wait}`,
          'echo whole >> 1.txt',
        ),
      },
      { name: 'Bake', script: `${costing}\n${baking.wait}\nkill $!\ntouch 2.txt` },
      { name: 'Sweep', script: 'touch 3.txt', needs: 'Task 2' },
      { name: 'Serve', script: heard('on a tray', '4.txt'), needs: 'Task 2' },
    ]);
    const terminal = repo.startInTerminal();
    const window = await open(repo.root);
    await window.showRuns();
    await window.openFile('plan.md');
    await brewing.reachedBy(1);

    // A redraw of the run's row would take the task from the menus beneath it, so it rounds the cost.
    await window.row(/^Task 2: Bake, running.*\$0\./).waitFor();
    await window.row('Shop, running · 0/4 · about $0.30').waitFor();
    await window.row(/^Task 2/).click({ button: 'right' });
    const showLog = window.page.getByRole('menuitem', { name: 'Show Log' });
    await showLog.hover();
    const drawn = () => window.row(/^Task 2/).getAttribute('aria-label');
    const before = await drawn();
    await until('the row to be redrawn under its menu', async () => (await drawn()) !== before);
    await showLog.press('Enter');
    await window.tab('Task 2.log').waitFor();
    await window.tab('plan.md').click();

    await window.rowAction(/^Task 1/, 'Stop Task');
    await window.row(/^Task 1: Brew, stopped/).waitFor();
    await window.lens('Continue').click();
    await window.row(/^Task 1: Brew, landed/).waitFor();
    assert.equal(repo.onBranch('1.txt'), 'half\nwhole');

    await window.rowAction(/^Task 3/, 'Skip Task');
    await window.answer('Skip');
    await window.row(/^Task 3: Sweep, skipped/).waitFor();

    const plan = readFileSync(repo.path('plan.md'), 'utf8');
    writeFileSync(repo.path('plan.md'), `${plan}\nBring it on a tray.\n`);
    await window.lens('Apply my edits to the run').click();
    const amendment = await pageOf(window, 'approval');
    await amendment.getByRole('region', { name: 'What changes' }).getByText(/4/).waitFor();
    await approve(window);
    await window.lens('Pause run').waitFor();
    await window.lens('Apply my edits to the run').waitFor({ state: 'detached' });

    await window.lens('Pause run').click();
    await window.row(/^Shop, pausing/).waitFor();
    baking.open();
    assert.equal((await terminal.finished).code, 0);
    await window.row(/^Shop, paused/).waitFor();

    await window.command('Planloom: Run Plan Concurrently');
    await window.answer('Resume');
    await window.row(/^Shop, finished · 3\/4/).waitFor();
    assert.equal(repo.onBranch('4.txt'), 'on a tray');
    assert.doesNotMatch(repo.git('ls-tree', '--name-only', BRANCH), /3\.txt/);
  });

  it('sends comments to the tasks that wrote the lines, and merges into a base that has moved', async () => {
    const held = gate();
    const followUp = `${heard('hotter', 'heard.txt')}\necho steam >> 1.txt\n${held.wait}`;
    const repo = talkingRepo([
      { name: 'Brew', script: byTurn('echo tea > 1.txt', followUp) },
      { name: 'Bake', script: 'echo cake >> 1.txt\ntouch 2.txt', needs: 'Task 1' },
    ]);
    const window = await open(repo.root);
    const { page } = window;
    await window.openFile('plan.md');
    await window.lens('Run up to here').click();
    await approve(window);
    await window.row(/^Shop, paused · 1\/2/).hover();
    await window.row(/^Shop/).getByRole('button', { name: 'Resume Run' }).dblclick();
    await finished(window);
    assert.equal(await page.locator('.notification-toast .codicon-error').count(), 0);

    await window.rowAction(/^Shop/, 'Show All Changes');
    await window.comment('tea', 'Make it **hotter**');
    await window.draft('Draft for Task 1').waitFor();
    await page.locator('.editor.modified .view-lines').getByText('cake').click();
    await window.command('Planloom: Comment on This Line');
    await page.locator('.quick-input-title', { hasText: '1.txt:2' }).waitFor();
    await page.keyboard.type('More sugar');
    await page.keyboard.press('Enter');
    await window.draft('Draft for Task 2').hover();
    await window.draft('Draft for Task 2').getByRole('button', { name: 'Delete Comment' }).click();
    await window.statusItem('Send 1 comment').waitFor();
    await window.reload();
    await window.draft('Make it **hotter**').waitFor();
    const tip = repo.git('rev-parse', BRANCH);
    await window.statusItem('Send 1 comment').click();
    await held.reachedBy(1);
    await window.rowAction(/^Task 1: Brew, running/, 'Skip Task');
    await window.dialog.getByText('has already landed stays on the branch').waitFor();
    await window.answer('Cancel');
    held.open();
    await window.row(/^Task 1: Brew, landed · turn 2/).waitFor();
    await finished(window);
    assert.equal(repo.git('diff', '--name-only', tip, BRANCH), '1.txt\nheard.txt');
    assert.equal(repo.onBranch('heard.txt'), 'hotter');
    assert.equal(await window.draft('hotter').count(), 0);

    // The diff that is still open shows the follow-up, and knows who wrote its lines.
    await window.comment('steam', 'Less of it');
    await window.draft('Draft for Task 1').waitFor();
    await window
      .notification('different set of files')
      .getByRole('link', { name: 'Refresh Diff' })
      .click();
    await window.editorText('hotter').waitFor();
    assert.equal(await window.tab(BRANCH).count(), 1);

    repo.write({ 'news.txt': 'open\n' });
    repo.git('add', 'news.txt');
    repo.git('commit', '-qm', 'Move the base');
    const base = repo.git('rev-parse', 'main');
    await window.row('Merge into main, main has moved by 1 commit').click();
    await window.answer('Merge');
    await window.row('Merged into main').waitFor();
    assert.equal(repo.git('show', 'main:heard.txt', 'main:news.txt'), 'hotter\nopen');
    assert.equal(repo.git('status', '--porcelain'), '');

    repo.git('reset', '-q', '--hard', base);
    await window.row(/^Merge into main/).waitFor();
    // Refreshing the diff did not touch the plan behind it, so the plan is still scrolled to its top.
    await window.tab('plan.md').click();
    await window.lens('Merge…').waitFor();
  });

  it('offers review and manual tasks at the gate, shows findings and both logs, and takes work by hand', async () => {
    const finding = { file: '1.txt', line: 1, message: MARKUP };
    const repo = talkingRepo(
      [
        {
          name: 'Brew',
          script: `echo tea > 1.txt\necho boiling\n${report({ task_status: 'done', concerns: ['No milk'] })}`,
        },
        { name: 'Taste', script: 'touch 2.txt' },
      ],
      {
        reviewer: report({ verdict: 'changes', findings: [finding] }),
        settings: { verify: '! test -e 1.txt' },
      },
    );
    const window = await open(repo.root);
    await window.openFile('plan.md');
    const page = await openGate(window);
    await buttonOn(page, 'Make manual: Task 2').click();
    await page.getByRole('region', { name: 'Manual tasks' }).getByText('Taste').waitFor();
    assert.match(repo.git('diff', 'plan.md'), /^\+\*\*agent:\*\* human$/m);
    await page.getByText(/before it lands. Adds about \$\d/).waitFor();
    await page.locator('body[data-gate="open"]').waitFor();
    await buttonOn(page, 'Have claude review each task').click();
    const file = repo.path('guardrail.config.yaml');
    const saved = () => parse(readFileSync(file, 'utf8'));
    await until('the offer to be saved', () => saved()?.planloom.review?.agent === 'claude');
    const config = saved();
    config.planloom.review = { agent: 'critic', rounds: 1 };
    await decline(window, page);
    writeFileSync(file, stringify(config));
    await runInEditor(window);

    await window.row(/^Shop, waiting/).waitFor();
    await window.row(/^Task 1: Brew, needs your review/).click();
    await window.row('Concern: No milk').waitFor();
    assert.equal(await window.row(/^Task 1: No milk/).count(), 0);
    const cards = await pageOf(window, 'waiting');
    await cards.getByRole('listitem').getByText(`1.txt:1: ${MARKUP}`).waitFor();
    assert.equal(await cards.getByText(MARKUP).count(), 1);
    await buttonOn(cards, 'Show Changes').click();
    await window.draft(MARKUP).waitFor();
    await window.row(/^Task 2: Taste, is for you to do$/).waitFor();
    await cards.locator('.steps').getByText('2.txt').waitFor();
    await buttonOn(cards, 'Mark as Done').click();
    await window.row(/^Task 2: Taste, done by hand/).waitFor();
    await window.editorText(/^tea$/).click();
    await window.command('Planloom: Comment on This Line');
    await window.page.locator('.quick-input-title', { hasText: '1.txt:1' }).waitFor();
    await window.page.keyboard.type('Say which tea\n');
    await window.draft('Draft for Task 1').waitFor();
    await buttonOn(cards, 'Accept').click();
    await window.dialog.getByText('1 unsent comment').waitFor();
    await window.answer('Accept Anyway');
    await window.command('Planloom: Discard Comments');
    await window.answer('Discard');
    await window.row(/^Task 1: Brew, failed/).waitFor();
    await window.rowAction(/^Task 1: Brew/, "Show Agent's Log");
    await window.editorText('boiling').waitFor();

    await window.rowAction(/^Task 1: Brew/, "Open Agent's Session");
    await window.page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
    await window.page.keyboard.type('mv 1.txt mine.txt; exit\n');
    await window
      .notification('as you have left it')
      .getByRole('button', { name: 'Accept' })
      .click();
    await window.answer('Accept');
    await finished(window);
    assert.equal(repo.onBranch('mine.txt'), 'tea');

    await window.tab('plan.md').click();
    await window.command('Planloom: Show Graph');
    const graph = await pageOf(window, 'graph');
    await buttonOn(graph, 'Run').click();
    await graph.getByText('done by hand').waitFor();
    const timeline = graph.getByRole('region', { name: 'Timeline' });
    for (const kind of ['Agent', 'Review', 'Verify', 'Waiting']) {
      await timeline.getByTitle('Brew').getByTitle(kind).first().waitFor();
    }
  });

  it('runs some tasks of a second plan alongside, with a forecast, on a branch of its own', async () => {
    const held = gate();
    const chain = [
      { name: 'Wash', script: 'touch 1.txt' },
      { name: 'Dry', script: 'touch 2.txt', needs: 'Task 1' },
      { name: 'Stack', script: 'touch 3.txt', needs: 'Task 2' },
    ];
    const repo = planRepo(
      [
        // As long as its check, so that an early start is worth offering on any machine.
        { name: 'Brew', script: 'sleep 2\ntouch 1.txt' },
        { name: 'Steep', script: `${held.wait}\ntouch 2.txt`, needs: 'Task 1' },
      ],
      {
        'dishes.md': planOf(chain).replace('Shop', 'Dishes'),
        'guardrail.config.yaml': `${CONFIG}  verify: sleep 2\n`,
      },
    );
    const window = await open(repo.root);
    const { keyboard } = window.page;
    await window.openFile('dishes.md');
    let page = await openGate(window);
    const terminal = repo.startInTerminal();
    await page.getByRole('alert').getByText('Another run is using this repository').waitFor();
    await decline(window, page);
    await held.reachedBy(1);

    await window.command('Planloom: Run Some Tasks');
    await window.choice('Task 2: Dry').getByRole('checkbox').click();
    await window.page.getByRole('button', { name: 'OK', exact: true }).click();
    await window.answer('Run Alongside');
    page = await pageOf(window, 'approval');
    await page.getByText(/^Only Tasks 1(,| and) 2\./).waitFor();
    await page
      .getByRole('status')
      .getByText(/· only 2 now · .*· about \d/)
      .waitFor();
    await page.getByText(/About [\d.]+ s, going by 1 earlier task/).waitFor();
    await buttonOn(page, 'Speed up this run').click();
    await page.locator('[data-gate="open"] dd', { hasText: 'this can waste money' }).waitFor();
    await page.getByText(/one task at a time, going by 1 earlier task/).waitFor();
    async function name(branch) {
      await buttonOn(page, 'Rename the branch').click();
      await window.page.locator('.quick-input-title', { hasText: 'Branch' }).waitFor();
      await window.page.locator('.quick-input-box input').fill(branch);
      await keyboard.press('Enter');
    }
    await name('main');
    await window.notification('The branch main exists').waitFor();
    await name('chores');
    await page.getByRole('status').getByText('lands on chores').waitFor();
    await approve(window);

    await window.row(/^Dishes, paused · 2\/3/).waitFor();
    await window.row(/^Task 2: Steep, running/).waitFor();
    await window.statusItem('Planloom 3/5 in 2 runs').waitFor();
    held.open();
    assert.equal((await terminal.finished).code, 0);
    await window.row('Switch to chores').click();
    await window.notification('Switched to chores').waitFor();
    assert.equal(repo.git('ls-files', '*.txt'), '1.txt\n2.txt');
  });
});
