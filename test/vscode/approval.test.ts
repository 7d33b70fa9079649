import assert from 'node:assert/strict';
import { until } from '../support/until';
import { CONFIG } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { buttonOn, decline, openGate, pageOf } from './harness/pages';
import { assertNothingStarted, lineOf, repoWithPlan, shellTask } from './harness/written-plans';

const PLAN =
  '# Greetings\n\n' +
  shellTask(1, 'English', 'en.txt', { needs: 'none' }) +
  shellTask(2, 'French', 'fr.txt', { needs: 'none' }) +
  shellTask(3, 'Index', 'index.txt', { needs: 'Task 1' });

const APPROVE = 'Approve and run';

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
    await window.statusItem(`Ln ${lineOf(PLAN, '**depends_on:** Task 1')},`).waitFor();
    assertNothingStarted(repo);
    for (const key of ['End', 'Backspace', '2']) await keyboard.press(key);
    await squiggle.waitFor({ state: 'detached' });

    const gate = await openGate(window);
    assert.deepEqual(await gate.locator('.edge text').allTextContents(), ['declared', 'declared']);
    assertNothingStarted(repo);
    await buttonOn(gate, APPROVE).click();
    for (const id of [1, 2, 3]) await window.row(new RegExp(`^Task ${id}: .*landed`)).waitFor();
    const changed = repo.git('diff', '--name-only', 'main', 'feature/plan').split('\n');
    assert.deepEqual(changed, ['en.txt', 'fr.txt', 'index.txt']);
  });

  it('starts nothing when it is declined, closed, or sent a stray Enter', async () => {
    const repo = repoWithPlan(PLAN);
    const window = await openPlan(repo);
    const gate = await openGate(window);
    await window.page.keyboard.press('Enter');
    await decline(window, gate);
    await openGate(window);
    await window.command('View: Close Editor');
    await window.tab(/^Approve: /).waitFor({ state: 'detached' });
    await decline(window, await openGate(window));
    assertNothingStarted(repo);
  });

  it('is void once the plan, the config or the base commit changes', async () => {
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
    const name = 'Show `<img src=x onerror=alert(1)>` $(bug)';
    const file = '<b>bold<b>.txt';
    const plan =
      '\uFEFF# Two parts\n\n' +
      shellTask(1, name, file, { needs: 'none' }) +
      shellTask(2, 'Guide', 'guide/index.txt', { needs: 'none' }) +
      '## Execution Mode\n\n```yaml\nmode: solo\n```\n';
    const repo = repoWithPlan(plan.replaceAll('\n', '\r\n'));
    const window = await openPlan(repo);
    const gate = await openGate(window);
    assert.equal(await buttonOn(gate, 'Solo').getAttribute('aria-pressed'), 'true');
    await buttonOn(gate, 'Team').click();

    const lanes = gate.getByRole('group', { name: 'Wave 1' }).locator('.lane');
    await lanes.nth(1).waitFor();
    assert.match(repo.read(), /^\uFEFF# Two parts\r\n[^]*\r\nmode: team\r\n/);
    assert.doesNotMatch(repo.read(), /[^\r]\n/);
    await lanes.getByText('Show <img src=x onerror=alert(1)> $(bug)').waitFor();
    await lanes.locator('.scope').getByText(file).waitFor();
    assert.equal(await gate.locator('img, .scope b').count(), 0);
    assertNothingStarted(repo);

    await buttonOn(gate, APPROVE).click();
    for (const id of [1, 2]) await window.row(new RegExp(`^Task ${id}: .*landed`)).waitFor();
    await window.row(/^guide/).waitFor();
    assert.equal(repo.git('show', `feature/plan:${file}`), '1');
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

    const line = lineOf(repo.read(), 'figs/absent.txt');
    await buttonOn(gate.getByRole('region', { name: 'Warnings' }), `plan.md:${line}`).click();
    await window.statusItem(`Ln ${line},`).waitFor();
    await decline(window, gate);
    assertNothingStarted(repo);
  });
});
