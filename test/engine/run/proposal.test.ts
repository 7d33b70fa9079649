import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runScheduler } from '../../../src/engine';
import { topicOf } from '../../../src/engine/base/names';
import { slugsFor } from '../../../src/engine/run/core/names';
import { propose } from '../../../src/engine/run/operations/propose';
import { startRun } from '../../../src/engine/run/operations/start';
import { describeProposal } from '../../../src/engine/run/view/describe-proposal';
import { gitIn, scratchFolder, writeFiles } from '../../support/repo';
import { assertSucceeded, awaitSignal, engineProject, planOf, task } from './support';

describe('a proposal', () => {
  const changes = {
    'The plan has changed': (project) => project.write({ 'plan.md': planOf(task(2)) }),
    'The config has changed': (project) => project.configure({ planloom: { setup: 'true' } }),
    'The base commit has changed': (project) => project.commit({}),
    'The proposal was altered': (_, { spec }) => spec.tasks[0].scripts.pop(),
  };
  for (const [reason, change] of Object.entries(changes)) {
    it(`is void, and starts nothing, when ${reason.toLowerCase()}`, async () => {
      const project = engineProject(planOf(task(1)));
      const proposal = await propose(project.path('plan.md'));
      change(project, proposal);
      await assert.rejects(startRun(proposal), new RegExp(reason));
      assert.ok(!existsSync(project.path('.claude')));
      assert.equal(project.git('branch', '--list', 'feature/*'), '');
    });
  }

  it('starts nothing when it is declined', async () => {
    const project = engineProject(planOf(task(1)));
    await assert.rejects(
      runScheduler({ plan: project.path('plan.md'), approve: () => false }),
      /not approved/,
    );
    assert.ok(!existsSync(project.path('.claude')));
  });

  it('is what runs, whatever becomes of the plan file', async () => {
    const first = task(1, { sh: `${awaitSignal('go')}\necho 1 > 1.txt` });
    const project = engineProject(planOf(first, task(2)));
    const handle = await project.start();
    await assert.rejects(propose(project.path('plan.md')), /holds the lock/);
    project.write({ 'plan.md': planOf(first, task(2, { sh: 'echo edited > 2.txt' })) });
    project.signal('go');
    assertSucceeded(await handle.finished);
    assert.equal(project.show('2.txt'), '2');
  });

  it('says what the run will do, and what it will not see', async () => {
    const config = { planloom: { verify: 'make check' } };
    const project = engineProject(planOf(task(1)), {
      config,
      files: { 'package-lock.json': '{}' },
    });
    project.write({ 'draft.txt': 'not committed' });
    const proposal = await propose(project.path('plan.md'));
    const facts = Object.fromEntries(
      describeProposal(proposal).map((f) => [f.label, f.lines.join(' ')]),
    );
    assert.match(
      facts.Branch,
      new RegExp(`feature/plan, from main at ${proposal.spec.baseSha.slice(0, 8)}`),
    );
    assert.match(facts.Verify, /make check/);
    assert.match(facts.Uncommitted, /draft\.txt/);
    assert.deepEqual([facts.Push, proposal.suggestedSetup], ['Nothing is pushed.', 'npm ci']);
  });

  it('is refused without a commit or an identity', async () => {
    const root = scratchFolder();
    gitIn(root)('init', '-q');
    gitIn(root)('config', 'user.name', '');
    writeFiles(root, { 'plan.md': planOf(task(1)) });
    await assert.rejects(
      propose(join(root, 'plan.md'), { agent: 'shell' }),
      /no commit yet[^]*no identity/,
    );
  });

  it('runs a plan from outside any repository in the one given', async () => {
    const project = engineProject('');
    const plan = join(scratchFolder(), '2026-03-01-Export invoices.md');
    writeFiles(join(plan, '..'), { '2026-03-01-Export invoices.md': planOf(task(1)) });
    const view = await runScheduler({ plan, cwd: project.root, approve: () => true });
    assert.equal(project.show('1.txt', 'feature/export-invoices'), '1');
    assert.equal(view.spec.planPath, null);
  });
});

describe('names from a plan', () => {
  it('stay in their folder, make valid refs, and never collide', () => {
    const ids = [
      '1',
      '1.2',
      'a',
      'A',
      'integration',
      'Shared',
      'NUL',
      'con.1',
      '../up',
      '..',
      'x.lock',
      'a b',
      'a/b',
      '@{',
      '任务',
      '步骤',
      '_x',
      '-x',
      'é'.repeat(300),
    ];
    const slugs = [...slugsFor(ids).values()];
    assert.deepEqual(slugs.slice(0, 3), ['1', '1.2', 'a']);
    assert.equal(new Set(slugs.map((slug) => slug.toLowerCase())).size, ids.length);
    for (const slug of slugs) {
      assert.match(slug, /^[A-Za-z0-9][A-Za-z0-9.-]{0,50}$/);
      assert.doesNotMatch(slug, /^(integration|shared|nul|con)(\.|$)/i);
      gitIn(scratchFolder())('check-ref-format', `refs/heads/${slug}`);
    }
  });

  it('give the topic from the file name less its date', () => {
    const names = ['2026-01-02-export.md', 'Café plan 2026-01-02.md', '2026-01-02.md', '计划.md'];
    assert.deepEqual(names.map(topicOf), ['export', 'cafe-plan', 'plan', '计划']);
    const titles = ['导出：发票', 'データ の 出力', '송장 내보내기', 'Счёт', '../a.lock', '?!'];
    assert.deepEqual(titles.map(topicOf), [
      '导出-发票',
      'データ-の-出力',
      '송장-내보내기',
      'счёт',
      'a-lock',
      'plan',
    ]);
  });
});
