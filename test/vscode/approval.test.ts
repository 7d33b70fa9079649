import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { planloom } from '../support/cli';
import { until } from '../support/until';
import { buttonOn, decline, openGate, pageOf } from './harness/pages';
import { CONFIG, gate as hold, planRepo } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { assertNothingStarted, lineOf, repoWithPlan, shellTask } from './harness/written-plans';

const PLAN =
  '# Greetings\n\n' +
  shellTask(1, 'English', 'en.txt', { needs: 'none' }) +
  shellTask(2, 'French', 'fr.txt', { needs: 'none' }) +
  shellTask(3, 'Index', 'index.txt', { needs: 'Task 1' });

const APPROVE = 'Approve and run';

/** Waits until the switch shows `mode`, and the gate is open again. */
const chosen = (gate, mode) =>
  gate.locator("[data-gate='open']").getByRole('button', { name: mode, pressed: true }).waitFor();

describeInEditor('the approval gate', (open) => {
  async function openPlan(repo) {
    const window = await open(repo.root);
    await window.openFile('plan.md');
    return window;
  }

  it('takes a plan from a typed mistake to a branch', async () => {
    const repo = repoWithPlan(PLAN);
    const window = await openPlan(repo);
    const { keyboard } = window.page;
    const squiggle = window.page.locator('.squiggly-error');
    await window.goToLine(lineOf(PLAN, '**depends_on:** Task 1'));
    await keyboard.type(', Task 9');
    await squiggle.waitFor();

    await window.command('Planloom: Run Plan Concurrently');
    await window
      .notification(/plan\.md:\d+: .*9/)
      .getByRole('button', { name: 'Go to Problem' })
      .click();
    // The cursor was on that line already, so only its column shows that it has moved.
    await window.statusItem(`Ln ${lineOf(PLAN, '**depends_on:** Task 1')}, Col 25`).waitFor();
    assertNothingStarted(repo);
    for (const key of ['End', 'Backspace', '2']) await keyboard.press(key);
    await squiggle.waitFor({ state: 'detached' });

    const gate = await openGate(window);
    assert.equal(await gate.locator('.edge.declared').count(), 2);
    assertNothingStarted(repo);
    await buttonOn(gate, APPROVE).click();
    for (const id of [1, 2, 3]) await window.row(new RegExp(`^Task ${id}: .*landed`)).waitFor();
    const changed = repo.git('diff', '--name-only', 'main', 'feature/plan').split('\n');
    assert.deepEqual(changed, ['en.txt', 'fr.txt', 'index.txt']);
  });

  it('starts nothing when it is declined, closed, or sent a stray Enter or second click', async () => {
    const repo = repoWithPlan(PLAN);
    const window = await openPlan(repo);
    const gate = await openGate(window);
    await window.page.keyboard.press('Enter');
    await buttonOn(gate, APPROVE).dispatchEvent('click', { detail: 2 });
    await decline(window, gate);
    await openGate(window);
    await window.command('View: Close Editor');
    await window.tab(/^Approve: /).waitFor({ state: 'detached' });
    await decline(window, await openGate(window));
    assertNothingStarted(repo);
  });

  it('is void once the plan, the config, the base or the branches change', async () => {
    const repo = repoWithPlan(PLAN);
    const window = await openPlan(repo);
    const gate = await openGate(window);
    async function expectVoid(reason) {
      await gate.getByRole('alert').getByText(reason).waitFor();
      await window.tab(/^Void: plan.md/).waitFor();
      assert.equal(await buttonOn(gate, APPROVE).isDisabled(), true);
      assertNothingStarted(repo);
      await buttonOn(gate, 'Save and review again').click();
    }
    const reopened = () => until('the gate to open', () => buttonOn(gate, APPROVE).isEnabled());

    await gate.getByRole('figure').getByRole('button', { name: '2 French' }).click();
    await window.statusItem(`Ln ${lineOf(PLAN, 'French')},`).waitFor();
    await window.page.keyboard.press('End');
    await window.page.keyboard.type('!');
    await gate.getByText('This proposal is void').waitFor();
    assert.equal(repo.read(), PLAN);
    await expectVoid(/plan was edited/);
    await gate.getByRole('figure').getByRole('button', { name: '2 French!' }).waitFor();
    await reopened();

    repo.write({ 'guardrail.config.yaml': `${CONFIG}  verify: test -e plan.md\n` });
    await expectVoid(/config/);
    await gate.getByText('test -e plan.md').waitFor();
    await reopened();

    repo.commit({ 'later.txt': 'later\n' });
    await expectVoid(/commit/);
    await reopened();

    repo.git('branch', 'feature/plan');
    await gate.getByRole('alert').getByText('feature/plan has been made since').waitFor();
    repo.git('branch', '-D', 'feature/plan');
    await expectVoid(/has been made since/);
    await reopened();

    repo.git('switch', '-qc', 'other');
    await gate.getByRole('alert').getByText('You have switched to other').waitFor();
    await buttonOn(gate, 'Save and review again').click();
    await gate.getByText('from other at').waitFor();
    await reopened();
    repo.git('switch', '-q', 'main');
    repo.git('branch', '-D', 'other');
    await expectVoid(/switched to main/);
    await reopened();

    repo.write({ 'plan.md': PLAN.replace('** Task 1', '** Task 7') });
    await expectVoid(/plan/);
    await gate
      .getByRole('alert')
      .getByRole('button', { name: /^plan.md:\d+$/ })
      .waitFor();
    assert.equal(await buttonOn(gate, APPROVE).isDisabled(), true);
    await decline(window, gate);
    assertNothingStarted(repo);
  });

  it('switches solo to team, shows markup as text, and runs the team', async () => {
    const held = hold();
    const [name, file] = ['Show `<img src=x onerror=alert(1)>` $(bug)', '<b>bold<b>.txt'];
    const first = { needs: 'none', before: `${held.wait}\n` };
    const plan =
      '\uFEFF# Two parts\n\n' +
      shellTask(1, name, file, first) +
      shellTask(2, 'Guide', 'guide/index.txt', first) +
      shellTask(3, 'Tips', 'guide/tips.txt', { needs: 'Task 2' }) +
      shellTask(4, 'Join', 'both.txt', { needs: 'Task 1, Task 3' }) +
      '## Execution Mode\n\n```yaml\nmode: solo\n```\n';
    const solo = plan.replaceAll('\n', '\r\n');
    const repo = repoWithPlan(solo);
    const window = await openPlan(repo);
    const gate = await openGate(window);
    const critique = gate.getByRole('region', { name: 'Critique' });
    const lanesOf = (wave) => gate.getByRole('group', { name: `Wave ${wave}` }).locator('.lane');
    await chosen(gate, 'Solo');
    await critique.getByRole('button', { name: 'Write the team block' }).click();
    await chosen(gate, 'Team');
    await buttonOn(gate, 'Solo').click();
    await chosen(gate, 'Solo');
    assert.equal(repo.read(), solo);

    await buttonOn(gate, 'Team').click();
    await critique.getByText('Keep the team').waitFor();
    assert.match(repo.read(), /^\uFEFF# Two parts\r\n[^]*\r\nmode: team\r\n/);
    assert.doesNotMatch(repo.read(), /[^\r]\n/);
    assert.deepEqual(await lanesOf(1).nth(1).locator('.task b').allTextContents(), ['2', '3']);
    assert.deepEqual(await lanesOf(2).locator('.task b').allTextContents(), ['4']);
    await lanesOf(1).getByText('Show <img src=x onerror=alert(1)> $(bug)').waitFor();
    await lanesOf(1).locator('.scope').getByText(file).waitFor();
    assert.equal(await gate.locator('img, .scope b').count(), 0);
    assertNothingStarted(repo);

    await buttonOn(gate, APPROVE).click();
    await held.reachedBy(2);
    await window.row(/^guide/).waitFor();
    held.open();
    await window.notification('4 tasks landed').waitFor();
    assert.equal(repo.git('show', `feature/plan:${file}`), '1');
  });

  it('can be read, switched there and back, and approved by keyboard alone', async () => {
    const repo = repoWithPlan(PLAN.replace('** Task 1', '** 1, 2'));
    const plan = repo.read();
    const window = await openPlan(repo);
    const gate = await openGate(window);
    const { keyboard } = window.page;
    async function press(key, focused) {
      await keyboard.press(key);
      await gate.locator(':focus', { hasText: focused }).waitFor();
    }
    await gate.locator('h1:focus').waitFor();
    for (const next of [APPROVE, 'Decline', 'Graph', 'Solo']) await press('Tab', next);
    await keyboard.press('Enter');
    await chosen(gate, 'Solo');
    assert.match(repo.read(), /mode: solo/);
    await press('Shift+Tab', 'Graph');
    await keyboard.press('Space');
    await chosen(gate, 'Graph');
    assert.equal(repo.read(), plan);

    for (const next of ['Solo', 'Team', 'English']) await press('Tab', next);
    await press('ArrowDown', 'Index');
    await gate.locator('figcaption', { hasText: /Waits for 1, 2\./ }).waitFor();
    for (const back of ['Team', 'Solo', 'Graph', 'Decline', APPROVE])
      await press('Shift+Tab', back);
    await keyboard.press('Enter');
    await window.notification('3 tasks landed').waitFor();
  });

  it('asks again when a halted run is resumed with a plan that was changed and renamed', async () => {
    const repo = planRepo([
      { name: 'Add tea', script: 'touch 1.txt' },
      { name: 'Add cake', script: 'exit 3', needs: 'Task 1' },
    ]);
    await planloom(['run', 'plan.md', '--yes'], { cwd: repo.root });
    const plan = readFileSync(repo.path('plan.md'), 'utf8');
    rmSync(repo.path('plan.md'));
    repo.write({ 'renamed.md': plan.replace('exit 3', 'echo mended > 2.txt') });
    const window = await open(repo.root);
    await window.showRuns();
    await window.rowAction(/^Task 2: .*failed/, 'Retry Task');
    const gate = await pageOf(window, 'approval');
    await gate.getByText('2 tasks (1 done)').waitFor();
    await gate.getByRole('row', { name: /^1 Add tea .* Done$/ }).waitFor();
    assert.deepEqual(await gate.locator('.task b').allTextContents(), ['2']);

    await buttonOn(gate, 'Team').click({ force: true });
    await gate.getByRole('status').getByText('which a team needs').waitFor();
    await buttonOn(gate, 'Approve and resume').click();
    await window.row(/^Task 2: .*landed/).waitFor();
    assert.equal(repo.onBranch('2.txt'), 'mended');
  });

  it('speeds up a plan in one click, and keeps a chosen branch through an error', async () => {
    const fileTask = (id, file, code) =>
      `### Task ${id}: Add ${file}\n\n**Files:**\n- Create: \`${file}\`\n\n\`\`\`js\n${code}\n\`\`\`\n\n`;
    const plan =
      '# Prices\n\n' +
      fileTask(1, 'tax.js', 'export const tax = 0.2;') +
      fileTask(2, 'total.js', "import { tax } from './tax.js';\nexport const total = 1 + tax;");
    const config =
      'planloom:\n  agent: mine\n  agents: { mine: { command: [cat] } }\n  verify: exit 0\n';
    const repo = repoWithPlan(plan, { 'guardrail.config.yaml': config });
    const window = await openPlan(repo);
    const gate = await openGate(window);
    await gate.getByText(/be about 2\.0× as fast.*likely to add about \$/).waitFor();
    await buttonOn(gate, 'Add inferred depends_on and speed up').click();
    await gate.getByRole('status').getByText('2.0× as fast as one task at a time').waitFor();
    await gate.getByRole('cell').getByText('Starts on its draft').waitFor();
    assert.match(repo.read(), /depends_on:\*\* Task 1/);
    assert.match(repo.read('guardrail.config.yaml'), /repair: true\n {2}drafts: true\n/);

    await buttonOn(gate, 'Rename the branch').click();
    await window.page.locator('.quick-input-title', { hasText: 'Branch' }).waitFor();
    await window.page.locator('.quick-input-box input').fill('chores');
    await window.page.keyboard.press('Enter');
    await gate.getByRole('status').getByText('lands on chores').waitFor();
    repo.write({ 'guardrail.config.yaml': `${config}  retries: many\n` });
    await buttonOn(gate, 'Save and review again').click();
    await gate.getByRole('alert').getByText('cannot run as things are now').waitFor();
    repo.write({ 'guardrail.config.yaml': config });
    await buttonOn(gate, 'Save and review again').click();
    await gate
      .locator("[data-gate='open']")
      .getByRole('status')
      .getByText('lands on chores')
      .waitFor();
    await decline(window, gate);
    assertNothingStarted(repo);
  });

  it('offers to annotate and to set up, and leads from a warning to its place', async () => {
    const plan =
      '# Plain\n\n' +
      ['apples', 'pears', 'plums']
        .map((each, n) => shellTask(n + 1, each, `${each}/list.txt`))
        .join('') +
      '### Task 4: figs\n\n**Files:**\n- Modify: `figs/absent.txt`\n\n```sh\ntrue\n```\n';
    const repo = repoWithPlan(plan, { 'package.json': '{}\n', 'package-lock.json': '{}\n' });
    const window = await openPlan(repo);
    const gate = await openGate(window);

    await buttonOn(gate, 'Add setup to the config').click();
    await gate.locator('dd', { hasText: 'npm ci' }).waitFor();
    assert.equal(repo.read('guardrail.config.yaml'), `${CONFIG}  setup: npm ci\n`);

    await buttonOn(gate, 'Preview dependencies').click();
    const preview = await pageOf(window, 'preview');
    assert.equal(repo.read(), plan);
    await buttonOn(preview, 'Add dependencies').click();
    await gate
      .getByRole('status')
      .getByText(/up to \d at once/)
      .waitFor();
    assert.match(repo.read(), /depends_on/);
    assert.equal(await gate.locator('.notice.row').count(), 0);
    assert.equal(await gate.getByText('will not see').count(), 0);

    const line = lineOf(repo.read(), 'figs/absent.txt');
    await buttonOn(gate.getByRole('region', { name: 'Warnings' }), `plan.md:${line}`).click();
    await window.statusItem(`Ln ${line},`).waitFor();
    await decline(window, gate);
    assertNothingStarted(repo);
  });
});
