import assert from 'node:assert/strict';
import { join } from 'node:path';
import { amendRun, checkPlan, listRuns, resumeRun, showRun, steerRun } from 'planloom';
import { computeEffectiveConcurrency, Refusal, runScheduler } from 'planloom/concurrent-dispatch';
import { planOf, project, statesOf, task } from '../cli/support';
import { scratchFolder, writeFiles } from '../support/repo';

describe('the library, as it is built', () => {
  async function assertRefused(repo, options, message) {
    const before = repo.traces();
    const error = await runScheduler({ plan: repo.path('plan.md'), ...options }).catch((e) => e);
    assert.ok(error instanceof Refusal);
    assert.match(error.message, message);
    assert.deepEqual(repo.traces(), before);
    return error;
  }

  it('starts nothing unless the gate gives true, for the plan that it was shown', async () => {
    const repo = project(planOf(task(1)));
    for (const answer of [false, undefined, 'no']) {
      await assertRefused(repo, { approve: async () => answer }, /not approved/);
    }
    await assertRefused(
      repo,
      { approve: () => true, signal: AbortSignal.abort() },
      /Nothing was started/,
    );
    const editAndApprove = () => {
      repo.write({ 'plan.md': planOf(task(2)) });
      return true;
    };
    await assertRefused(repo, { approve: editAndApprove }, /changed/);
  });

  it('refuses a plan with errors before the gate, with their places', async () => {
    const repo = project(planOf(task(1, { needs: 'Task 7' })));
    const { problems } = await assertRefused(repo, { approve: assert.fail }, /Task 7/);
    assert.deepEqual([problems[0].code, problems[0].place.line], ['unknown-task', 8]);
  });

  it('runs a plan that lies outside the repository', async () => {
    const [repo, folder] = [project(''), scratchFolder()];
    writeFiles(folder, { 'away.md': planOf(task(1)) });
    const run = await runScheduler({
      plan: join(folder, 'away.md'),
      cwd: repo.root,
      approve: () => true,
    });
    assert.equal(repo.git('show', `${run.branch}:1.txt`), '1');
  });

  it('is cancelled by its signal, and the command line goes on with the run', async () => {
    const repo = project(
      planOf(task(1, { sh: 'echo 1 > 1.txt; echo Written; [ -n "$RESUMED" ] || sleep 100' })),
    );
    const controller = new AbortController();
    const run = await runScheduler({
      plan: repo.path('plan.md'),
      approve: () => true,
      onChange: ({ tasks }) => tasks[0].activity === 'Written' && controller.abort(),
      signal: controller.signal,
    });
    assert.deepEqual([run.halt.reason, statesOf(run)], ['cancelled', { 1: 'interrupted' }]);
    repo.options.env.RESUMED = '1';
    const { json } = await repo.cli('run', 'resume', '--confirm-interrupted-tasks', '1', '--json');
    assert.deepEqual([json.run, json.status], [run.run, 'succeeded']);
  });

  it('checks a plan as the command line does, and its config', async () => {
    const repo = project(planOf(task(1, { needs: 'Task 7' })));
    repo.write({ 'guardrail.config.yaml': 'planloom:\n  retries: many\n' });
    const checked = checkPlan(repo.path('plan.md'));
    assert.deepEqual(
      checked.diagnostics.map(({ code }) => code),
      ['config-schema', 'unknown-task'],
    );
    assert.deepEqual(checked, (await repo.cli('check', repo.path('plan.md'), '--json')).json);
    assert.throws(() => checkPlan(repo.path('none.md')), Refusal);
  });

  it('resumes with a changed plan only when that is approved', async () => {
    const repo = project(planOf(task(1, { sh: 'exit 1' })));
    const cwd = repo.root;
    assert.deepEqual(await listRuns({ cwd }), []);
    const { run } = await runScheduler({ plan: repo.path('plan.md'), approve: () => true });
    repo.write({ 'plan.md': planOf(task(1)) });
    const events = repo.events(run);
    for (const approve of [undefined, () => false, () => 'yes']) {
      await assert.rejects(resumeRun({ cwd, approve }), /was not approved/);
    }
    await assert.rejects(resumeRun({ cwd, keepPartial: true }), /needs confirmInterrupted/);
    assert.deepEqual(repo.events(run), events);
    await resumeRun({ cwd, run, approve: ({ resumes }) => resumes === run });
    assert.equal((await showRun({ cwd })).status, 'succeeded');
  });

  it('runs part of a plan, amends the rest on approval, and answers a question', async () => {
    const asks = `[ $PLANLOOM_TURN = 2 ] && touch 2.txt || echo '{"task_status":"question"}'`;
    const repo = project(planOf(task(1), task(2)));
    const cwd = repo.root;
    const plan = repo.path('plan.md');
    const paused = await runScheduler({ plan, overrides: { only: ['1'] }, approve: () => true });
    assert.deepEqual(statesOf(paused), { 1: 'merged', 2: 'pending' });

    repo.write({ 'plan.md': planOf(task(1), task(2, { sh: asks })) });
    await assert.rejects(amendRun({ cwd, approve: () => false }), /was not approved/);
    const waiting = await amendRun({ cwd, approve: (_, { changes }) => changes.length === 1 });
    assert.equal(waiting.tasks[1].waiting.reason, 'question');

    const tell = (id) => steerRun({ cwd, commands: [{ kind: 'tell', task: id, text: 'Left' }] });
    await assert.rejects(tell('9'), /has no task 9/);
    assert.equal((await tell('2')).status, 'succeeded');
  });

  it('computes the concurrency from the lowest limit', () => {
    const of = (more) =>
      computeEffectiveConcurrency({ maxParallelSubagents: 8, taskCount: 12, ...more });
    const limits = [
      {},
      { providerRateLimitConcurrency: 5 },
      { mode: 'team' },
      { taskCount: 2 },
      { mode: 'solo' },
      { taskCount: 0 },
    ];
    assert.deepEqual(limits.map(of), [8, 5, 4, 2, 1, 1]);
  });
});
