import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { until } from '../support/until';
import { approve, BRANCH, clashingRepo, gate, runInEditor } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { byTurn, talkingRepo } from './harness/talking';

const add = (word, path = 'menu.txt') => `echo ${word} >> '${path}'`;
const menuRepo = (more?) => clashingRepo({ 'menu.txt': 'bread\n' }, add('tea'), add('cake'), more);

const finished = (window) => window.row(/^Shop, finished/).waitFor();
const complete = (window) => window.titleButton('Complete Merge').click();

/** Takes the landed side of the first open conflict, then the task's. */
async function acceptBoth(window) {
  await window.mergeAction('Accept Task 1').click();
  await window.mergeAction(/^(Accept|Append) Task 2/).click();
}

describeInEditor('conflict review', (open) => {
  async function halted(repo, options?) {
    assert.equal((await repo.startInTerminal().finished).code, 1);
    const window = await open(repo.root, options);
    await window.showRuns();
    await window.row(/^Task 2: Add cake, conflict/).click();
    await window.page.locator('.monaco-diff-editor .view-line').first().waitFor();
    return window;
  }

  it('shows the diffs, merges both sides, and finishes the run', async () => {
    const held = gate();
    const repo = menuRepo([{ name: 'Still at work', script: `${held.wait}\ntouch 3.txt` }]);
    const window = await open(repo.root);
    await runInEditor(window);
    for (const sides of ['Base ↔ Task 1', 'Base ↔ Task 2', 'Task 1 ↔ Task 2']) {
      await window.tab(`menu.txt: ${sides}`).waitFor();
    }
    await window.page.locator('.editor.original').getByText('tea').waitFor();
    await window.page.locator('.editor.modified .view-lines').getByText('cake').waitFor();

    await window.tab('Conflict in Task 2').click();
    await window.webview.getByRole('heading', { name: 'Landed: Task 1: Add tea' }).waitFor();

    const notice = window.notification('Task 2 (Add cake) conflicts with Task 1 in menu.txt');
    await notice.getByRole('link', { name: 'Resolve' }).click();
    await acceptBoth(window);
    await complete(window);
    // The resolution lands while the other agent works, so a reload then has nothing to forget.
    await window.row(/^Task 2: Add cake, landed/).waitFor();
    await window.reload();
    held.open();
    await finished(window);
    assert.equal(repo.onBranch('menu.txt'), 'bread\ntea\ncake');
    assert.equal(await window.tab(/menu\.txt/).count(), 0);
    assert.equal(repo.git('status', '--porcelain'), '');
  });

  it('lands nothing when the merge editor is closed or completed with conflicts', async () => {
    const repo = menuRepo();
    const window = await halted(repo, { settings: { 'files.autoSave': 'afterDelay' } });
    const tip = repo.git('rev-parse', BRANCH);
    const output = `${(await repo.latestRun()).tasks[1].worktree}/menu.txt`;

    await window.rowAction(/^menu\.txt/, 'Mark as Resolved');
    await window.dialog.getByText('still holds conflict markers').waitFor();
    await window.answer('OK');
    assert.equal(await window.notification('conflict markers').count(), 0);
    await window.rowAction(/^menu\.txt/, 'Resolve Conflict');
    await until('the base text to be saved', () => readFileSync(output, 'utf8') === 'bread\n');
    await window
      .tab(/^Merging/)
      .getByRole('button', { name: /^Close/ })
      .click();
    await window.answer(/^(Close|Save) with Conflicts/);
    await window.rowAction(/^Shop/, 'Resume Run');
    await window.notification('conflicts with Task 1').waitFor();

    await window.rowAction(/^menu\.txt/, 'Resolve Conflict');
    await complete(window);
    await window.dialog.getByText('menu.txt is not fully resolved').waitFor();
    await window.answer('Cancel');
    // VS Code's own command, which says that all went well.
    await window.command('Merge Editor: Complete Merge');
    await window.answer('Complete with Conflicts');
    await window.answer(/^(Close|Save) with Conflicts/);
    await window.tab(/^Merging/).waitFor({ state: 'detached' });
    await window.rowAction(/^menu\.txt, changed by both/, 'Mark as Resolved');
    await window.answer('Keep Resolving');
    await window.mergeAction('Accept Task 1').waitFor();

    assert.equal(repo.git('rev-parse', BRANCH), tip);
    assert.equal((await repo.latestRun()).tasks[1].state, 'conflict');

    await window.rowAction(/^menu\.txt/, 'Mark as Resolved');
    await window.answer('Drop the Edits');
    await window.answer(/^(Close|Save) with Conflicts/);
    await finished(window);
    assert.equal(repo.onBranch('menu.txt'), 'bread');
  });

  it('keeps a half-done resolution of several files across a reload, even unsaved', async () => {
    const [path, added] = ['carte du café/menu été.txt', 'new.txt'];
    const edit = (word) =>
      `printf '%s\\n' ${word}-top a b c d e f ${word}-end > '${path}'\n${add(word, added)}`;
    const repo = clashingRepo(
      { [path]: 'top\na\nb\nc\nd\ne\nf\nend\n' },
      edit('tea'),
      edit('cake'),
    );
    const window = await halted(repo, { height: 1000 });

    await window.rowAction(/^new\.txt, added by both/, 'Resolve Conflict');
    await acceptBoth(window);
    await complete(window);
    await window.tab('menu été.txt: Task 1 ↔ Task 2').waitFor();
    await window.titleButton('Resolve Conflict').click();
    await window.mergeAction('Accept Task 1').click();
    await window.page.getByText('1 Conflict Remaining').waitFor();

    await window.backedUp('tea-top');
    await window.reload();
    await window.row(/^new\.txt, resolved/).waitFor();
    await window.page.getByText('1 Conflict Remaining').waitFor();
    await window.mergeAction('Accept Task 2', -1).click();
    await complete(window);
    await finished(window);
    assert.equal(repo.onBranch(path), 'tea-top\na\nb\nc\nd\ne\nf\ncake-end');
    assert.match(repo.onBranch(added), /^tea\n+cake$/);
  });

  it('takes one side of a deleted, a binary and a renamed file', async () => {
    const repo = clashingRepo(
      { 'gone.txt': 'old\n', 'logo.bin': '\0old', 'name.txt': 'a\nb\nc\nd\ne\nf\n' },
      `${add('tea', 'gone.txt')}\nprintf '\\0tea' > logo.bin\n${add('g', 'name.txt')}`,
      `rm gone.txt\nprintf '\\0cake' > logo.bin\nmv name.txt moved.txt\n${add('h', 'moved.txt')}`,
    );
    const window = await halted(repo);
    await window.row(/^gone\.txt, deleted by Task 2/).click();
    await window.tab('gone.txt: Task 1 ↔ Task 2 (no file)').waitFor();
    await window.titleButton('Resolve Conflict').click();
    await window.choice('Leave the file out').click();
    await window.row(/^gone\.txt, resolved/).waitFor();
    await window.tab('logo.bin: Base ↔ Task 1').waitFor();
    await window.rowAction(/^logo\.bin, binary/, 'Mark as Resolved');
    await window.choice('as in Task 2').click();
    await window.row(/^logo\.bin, resolved/).waitFor();
    await window.tab('moved.txt: Base ↔ Task 1').waitFor();
    await window.rowAction(/^moved\.txt/, 'Take One Side');
    await window.choice('as in Task 1').click();
    await finished(window);
    assert.doesNotMatch(repo.git('ls-tree', '--name-only', BRANCH), /gone|name/);
    assert.equal(repo.onBranch('logo.bin'), '\0cake');
    assert.equal(repo.onBranch('moved.txt'), 'a\nb\nc\nd\ne\nf\ng');
  });

  it('opens again when a later commit of the task conflicts too', async () => {
    const commit = (message) => `git add -A && git commit -qm ${message}`;
    const repo = clashingRepo(
      { 'menu.txt': 'bread\n', 'sign.txt': 'open\n' },
      `${add('tea')}\n${add('tea', 'sign.txt')}`,
      [add('cake'), commit('First'), add('cake', 'sign.txt'), commit('Second')].join('\n'),
    );
    const window = await halted(repo);
    await window.rowAction(/^menu\.txt/, 'Resolve Conflict');
    await acceptBoth(window);
    await complete(window);
    await window.notification('in sign.txt').getByRole('link', { name: 'Resolve' }).click();
    await acceptBoth(window);
    await complete(window);
    await finished(window);
    assert.equal(repo.onBranch('menu.txt'), 'bread\ntea\ncake');
    assert.equal(repo.onBranch('sign.txt'), 'open\ntea\ncake');
  });

  it("has the task's agent resolve a lockfile, and takes back the notice and the tabs", async () => {
    const [lockfile, started] = ['package-lock.json', gate()];
    const once = (condition) => `until ${condition}; do sleep 0.1; done`;
    const cake = [started.opener, once(`git cat-file -e ${BRANCH}:1.txt`), add('cake', lockfile)];
    const resolve = `echo "$prompt" | grep -o 'Add tea' | tail -1 > ${lockfile}`;
    const repo = talkingRepo(
      [
        {
          name: 'Add tea',
          script: `${once(started.isOpen)}\ntouch 1.txt\n${add('tea', lockfile)}`,
        },
        { name: 'Add cake', script: byTurn(cake.join('\n'), resolve) },
      ],
      { files: { [lockfile]: 'bread\n' } },
    );
    const window = await open(repo.root);
    await runInEditor(window);
    const notice = window.notification(`conflicts with Task 1 in ${lockfile}`);
    await notice.waitFor();
    await window.tab('Conflict in Task 2').waitFor();
    await window.row('Have the agent resolve it').click();
    await finished(window);
    assert.equal(repo.onBranch(lockfile), 'Add tea');
    await notice.waitFor({ state: 'detached' });
    await until('the tabs to close', async () => !(await window.tab(/↔|Conflict/).count()));
  });

  for (const [way, file, edit] of [
    ['Add depends_on and run again', 'plan.md', /^\+\*\*depends_on:\*\* Task 1$/m],
    ['Mark sequential and run again', 'guardrail.config.yaml', /^\+ +sequential:/m],
  ]) {
    it(`gets out with "${way}"`, async () => {
      const repo = menuRepo();
      const window = await halted(repo);
      await window.row(way).click();
      await approve(window);
      await finished(window);
      assert.match(repo.git('diff', file), edit);
      await window.tab(/↔/).first().waitFor({ state: 'detached' });
      assert.equal(repo.onBranch('menu.txt'), 'bread\ntea\ncake');
    });
  }
});
