import assert from 'node:assert/strict';
import { assertExit, planOf, project, task } from './support';

/** A project whose agent `reviewer` gives this answer. */
function reviewedBy(answer) {
  const command = [process.execPath, '-p', 'process.argv[1]', answer];
  const config = JSON.stringify({ planloom: { agents: { reviewer: { command } } } });
  const tasks = [1, 2, 3].map((id) => task(id, { files: [`Create: \`out/${id}.txt\``] }));
  return project(planOf(...tasks), { 'guardrail.config.yaml': config });
}

describe('a second opinion, on the command line', () => {
  it('annotate --agent applies the sound changes, and lists the others', async () => {
    const change = (need) => ({ task: '3', need, action: 'add', reason: 'reads its output' });
    const repo = reviewedBy(JSON.stringify({ changes: [change('2'), change('9')] }));
    const result = await repo.cli('annotate', 'plan.md', '--agent', 'reviewer', '--write');
    assertExit(result, 0);
    assert.match(result.stderr, /Task 3 needs Task 2: reads its output\n +Left out: .*9/);
    const { json } = await repo.cli('check', 'plan.md', '--json');
    assert.ok(json.tasks[2].needs.some(({ id }) => id === '2'));
  });

  it('annotate --agent writes nothing when the answer is no use', async () => {
    const repo = reviewedBy('I would rather not.');
    assertExit(await repo.cli('annotate', 'plan.md', '--agent', 'reviewer', '--write'), 1);
    assertExit(await repo.cli('annotate', 'plan.md', '--agent', 'nobody', '--write'), 2);
    assert.equal(repo.git('status', '--porcelain'), '');
  });

  it('critique --agent shows both verdicts, and edits nothing', async () => {
    const answer = { verdict: 'go-team', summary: 'Split it.', reasons: ['No shared file.'] };
    const repo = reviewedBy(JSON.stringify(answer));
    const { stdout } = await repo.cli('critique', 'plan.md', '--agent', 'reviewer');
    assert.match(
      stdout,
      /^\[[\w-]+\] [^]*reviewer says.*\n +\[go-team\] Split it\.\n +- No shared file/,
    );
    const { json } = await repo.cli('critique', 'plan.md', '--agent', 'reviewer', '--json');
    assert.deepEqual([json.review.agent, json.review.verdict], ['reviewer', 'go-team']);
    assert.equal(repo.git('status', '--porcelain'), '');
  });
});
