// A new user's machine, whose PATH has no agent until a test installs one.
import assert from 'node:assert/strict';
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, join } from 'node:path';
import { join as quote } from 'shlex';
import { KNOWN } from '../../src/engine/agents/adapters/known';
import { reportOf } from '../agents/model';
import { scratchFolder, scratchRepo } from '../support/repo';
import { claudeAt, modelProcess } from './harness/claude';
import { buttonOn, openGate, openWalkthrough, pageOf } from './harness/pages';
import { projectRoot } from './harness/programs';
import { describeInEditor } from './harness/suite';
import { Workbench } from './harness/workbench';
import { lineOf, shellTask } from './harness/written-plans';

const TUTORIAL = readFileSync(join(projectRoot, 'docs/tutorial.md'), 'utf8');
const [, PLAN] = /```markdown\n([^]*?)```/.exec(TUTORIAL);
const CONFIG = 'guardrail.config.yaml';

const bin = scratchFolder('bin');
const claude = join(bin, 'claude');
const install = (command) =>
  writeFileSync(claude, `#!/bin/sh\nexec ${quote(command)} "$@"\n`, { mode: 0o755 });

function linkAllButAgents() {
  const taken = new Set([...KNOWN.values()].map(({ program }) => program));
  for (const folder of process.env.PATH.split(delimiter).filter(existsSync)) {
    for (const name of readdirSync(folder).filter((name) => !taken.has(name))) {
      taken.add(name);
      symlinkSync(join(folder, name), join(bin, name));
    }
  }
}

/** A control's name. The test fails if the tutorial calls it something else. */
function named(label) {
  assert.ok(TUTORIAL.includes(`**${label}**`), `The tutorial does not name ${label}`);
  return label;
}

/** The example app as an npm project that has never met Planloom. */
function project(files = {}) {
  const root = join(scratchFolder(), 'tally');
  const filter = (path) => !/(plans|guardrail\.config\.yaml)$/.test(path);
  cpSync(join(projectRoot, 'examples/app'), root, { recursive: true, filter });
  const lock = JSON.stringify({ name: 'tally', lockfileVersion: 3, packages: { '': {} } });
  const npmrc = 'audit=false\nupdate-notifier=false\n';
  const repo = scratchRepo({ 'package-lock.json': lock, '.npmrc': npmrc, ...files }, root);
  return { ...repo, read: (path) => readFileSync(repo.path(path), 'utf8') };
}

const done = { say: reportOf('done') };
const SCRIPTS = {
  'Review the whole result': [{ say: '{"verdict":"pass"}' }],
  'task 1, "Explain': [
    { say: reportOf('question', { message: 'Where should bugs be reported?' }) },
    { write: 'docs/contributing.md', content: 'Report bugs in the tracker.\n' },
    done,
  ],
  'task 2, "Map': [
    { write: 'docs/code-map.md', content: 'src holds the code\n' },
    done,
    { run: 'echo test holds the tests >> docs/code-map.md' },
  ],
  'task 3, "Link': [{ run: 'echo See docs/contributing.md and docs/code-map.md >> README.md' }],
  'task 1, "Greet': [{ write: 'hello.txt', content: 'hello\n' }],
};

async function answer(window, question, text) {
  await window
    .notification('has a question')
    .getByRole('link', { name: named('Answer') })
    .click();
  const card = await pageOf(window, 'waiting');
  await card.getByText(question).waitFor();
  await card.locator('textarea').fill(text);
  await buttonOn(card, named('Send')).click();
}

describeInEditor(
  'a new user',
  (open) => {
    let model;
    before(async () => {
      linkAllButAgents();
      model = await modelProcess(SCRIPTS);
    });
    after(() => model?.stop());
    beforeEach(() => rmSync(claude, { force: true }));

    it('takes the sample from the walkthrough, through a question, to the merge', async () => {
      const first = await open(scratchFolder());
      await openWalkthrough(first);
      const opened = first.page.context().waitForEvent('page', { timeout: 120_000 });
      await buttonOn(first.page, 'Try a Sample Run').click();
      const page = await opened;
      page.setDefaultTimeout(120_000);
      const window = new Workbench(page, '');
      try {
        await window.lens('Run plan').click();
        await buttonOn(await pageOf(window, 'approval'), 'Approve and run').click();
        await answer(window, 'When is the café open', '9 to 14 & <never> on "Sunday"');
        await window.notification('4 tasks landed').getByRole('button', { name: 'Merge…' }).click();
        await window.answer('Merge');
        await window.notification('into main').waitFor();
        const root = new URL(page.url()).searchParams.get('folder');
        const read = (path) => readFileSync(join(root, path), 'utf8');
        assert.match(
          read('hours.html'),
          /Weekends: 9 to 14 &amp; &lt;never> on &quot;Sunday&quot;</,
        );
        assert.match(read('index.html'), /href="hours\.html"/);
      } finally {
        await window.close();
      }
    });

    it('follows the tutorial to a merged branch, with the real Claude Code', async () => {
      install(claudeAt(model.url));
      const repo = project();
      const window = await open(repo.root);
      const { page } = window;
      await window.command(named('Planloom: Set Up This Repository'));
      await window.choice('planloom.verify').waitFor();
      await buttonOn(page, named('OK')).click();
      await window.dialog.getByText(/setup passed.*verify passed/).waitFor();
      assert.ok(!existsSync(repo.path(CONFIG)));
      await window.answer(named('Write'));
      await window.tab(CONFIG).waitFor();
      assert.match(repo.read(CONFIG), /setup: npm ci\n.*verify: npm test\n[^]*perRunUSD: 25/);
      repo.commit({}, 'Set up Planloom');

      repo.write({ 'docs/plans/welcome.md': PLAN });
      await window.openFile('docs/plans/welcome.md');
      await window.goToLine(lineOf(PLAN, 'Task 1, Task 2'));
      for (const key of ['Backspace', '9']) await page.keyboard.press(key);
      await page.locator('.squiggly-error').waitFor();
      await window.command('File: Revert File');
      await page.locator('[class*="squiggly-"]').waitFor({ state: 'detached' });
      await window.command(named('Planloom: Show Graph'));
      await buttonOn(await pageOf(window, 'graph'), '3 Link both pages').waitFor();

      await window.goToLine(1);
      await window.lens(named('Run plan')).click();
      const gate = await pageOf(window, 'approval');
      assert.equal(await gate.getByRole('region', { name: 'Warnings' }).count(), 0);
      await buttonOn(gate, named('Approve and run')).click();
      await answer(window, 'Where should bugs be reported?', 'In the tracker');
      await window.notification('3 tasks landed on feature/welcome').waitFor();

      await window.command(named('Planloom: Show All Changes'));
      await window.command('Notifications: Clear All Notifications');
      await window.comment('src holds the code', 'Name the tests too');
      await window.statusItem(named('Send 1 comment')).click();
      await window.row(/^Task 2: Map the code, landed · turn 2/).waitFor();
      await window.row(/^Welcome contributors, finished/).waitFor();
      await window.command(named('Planloom: Merge Run…'));
      await window.answer(named('Merge'));
      await window.notification('into main').waitFor();
      assert.equal(repo.read('docs/code-map.md'), 'src holds the code\ntest holds the tests\n');
      assert.match(repo.read('docs/contributing.md'), /tracker/);
      assert.match(repo.read('README.md'), /See docs\/contributing\.md/);
    });

    it('is led on with no agent, then no config and a failing command, then no login', async () => {
      const scripts = { test: 'echo no database && exit 1' };
      const repo = project({
        'plan.md': `# Hello\n\n${shellTask(1, 'Greet', 'hello.txt')}`,
        'package.json': JSON.stringify({ name: 'tally', type: 'module', scripts }),
      });
      const window = await open(repo.root);
      const { page } = window;
      async function pressInWholeToast(text, name) {
        await window.notification(text).locator('.notification-list-item.expanded').waitFor();
        await window.notification(text).getByRole('button', { name }).click();
      }
      await window.openFile('plan.md');
      await window.command('Planloom: Run Plan Concurrently');
      await pressInWholeToast(/No agent was found.*guardrail\.config\.yaml/, 'Set Up an Agent');
      await window.webview.getByText('claude auth login').first().waitFor();
      await window.command('Planloom: Check What a Run Needs');
      await window.choice(/agent/).and(page.locator('[data-index="0"]')).click();
      await window.dialog.getByText(/No agent was found.*guardrail\.config\.yaml/).waitFor();
      await window.answer('OK');

      install(claudeAt(model.url, { loggedIn: false }));
      await window.openFile('plan.md');
      const gate = await openGate(window);
      const setUp = buttonOn(gate.locator("[data-gate='open']"), 'Set Up This Repository');
      await setUp.click();
      await window.choice('planloom.verify').waitFor();
      await page.keyboard.press('Escape');
      await setUp.waitFor();
      assert.ok(!existsSync(repo.path(CONFIG)));
      await setUp.press('Enter');
      await window.choice('planloom.setup').click();
      await buttonOn(page, 'OK').click();
      const box = page.locator('.quick-input-widget', { hasText: 'Edit the verify command' });
      await box.waitFor();
      await window.editorText(/no.database/).waitFor();
      assert.equal(await box.locator('.quick-input-box input').inputValue(), 'npm test');
      await box.locator('.quick-input-box input').fill('node --test');
      await page.keyboard.press('Enter');
      await window.dialog.getByText(/verify passed[^]*verify: node --test/).waitFor();
      assert.equal(await window.tab('verify.log').count(), 0);
      await window.answer('Write');
      await gate.locator('dd', { hasText: 'node --test' }).waitFor();
      assert.equal(await setUp.count(), 0);
      assert.doesNotMatch(repo.read(CONFIG), /npm ci/);
      await buttonOn(gate, 'Approve and run').click();

      const howTo = /not logged in.*claude auth login/;
      await pressInWholeToast(howTo, 'Log In from a Terminal');
      await page.locator('.terminal.xterm').waitFor();
      install(claudeAt(model.url));
      await pressInWholeToast(howTo, 'Resume…');
      await window.choice('Task 1').waitFor();
      await buttonOn(page, 'OK').click();
      await window.row(/^Hello, finished/).waitFor();
      assert.equal(repo.git('show', 'feature/plan:hello.txt'), 'hello');
    });
  },
  { env: { PATH: bin } },
);
