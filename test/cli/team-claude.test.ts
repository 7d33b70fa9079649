import assert from 'node:assert/strict';
import { describeWithAgents } from '../agents/agents';
import { runPlan } from '../agents/run-plan';
import { meet, planOf, teamOf } from './support';
import { scratchFolder } from '../support/repo';

const FILES = { first: '.claude/commands/release.md', second: '.gemini/commands/release.toml' };

describeWithAgents('an in-process team of the real Claude Code', () => {
  it('edits two harnesses at once, and lands a commit for each though both try their own', async () => {
    const entries = Object.entries(FILES);
    const plan = planOf(
      teamOf(
        entries.map(([id, file]) => `id: ${id}, subagent_type: general-purpose, scope: [${file}]`),
      ),
    );
    const together = `SIGNALS='${scratchFolder()}'\n${meet('first', 'second')}`;
    const steps = entries.map(([id, write]) => [
      id,
      [
        { write, content: `${id}\n` },
        { run: together },
        { run: 'git add -A && git commit -m Mine' },
      ],
    ]);
    const run = await runPlan(plan, Object.fromEntries(steps), { planloom: { agent: 'claude' } });
    assert.equal(run.code, 0, run.stderr);
    assert.deepEqual(run.subjects(run.branch), ['Task first', 'Task second']);
    for (const [id, file] of entries) {
      const [commit] = run.tasks.find((task) => task.id === id).commits;
      assert.equal(run.git('diff', '--name-only', `${commit}^!`), file);
      const [, met, committed] = run.requestsOf(id).at(-1).results;
      assert.doesNotMatch(met, /denied|error/i);
      assert.match(committed, /denied/i);
    }
  });
});
