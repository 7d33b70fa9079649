import assert from 'node:assert/strict';
import { statesOf } from '../cli/support';
import { describeCorpus, readCorpus } from '../support/corpus';
import { AGENTS, assertCost, describeWithAgents } from './agents';
import { runPlan } from './run-plan';

/** Its tasks fan out and join again: 1, then 2 and 3, then 4, then 5. */
const PLAN = 'plans/schlenks+superpowers-bd/2026-07-16-workflow-contract-review-fixes.md';

describeCorpus('a plan from the corpus', () =>
  describeWithAgents('with the real Claude Code', function () {
    this.timeout(600_000);

    it('runs to a branch, each prompt with its own task and the shared constraints', async () => {
      const plan = readCorpus(PLAN);
      const sections = plan.split(/^(?=#{2,3} )/m).map((section) => section.trim());
      const constraints = sections.find((section) => section.startsWith('## Global Constraints'));
      const tasks = sections.filter((section) => section.startsWith('### Task'));
      const ids = ['1', '2', '3', '4', '5'];
      const stepsOf = (id) => [
        { write: `notes/${id}.md`, content: `Task ${id}\n` },
        { run: `ls notes && git add notes && git commit -q -m "Do task ${id}"` },
      ];

      const run = await runPlan(plan, Object.fromEntries(ids.map((id) => [id, stepsOf(id)])), {
        planloom: { agent: 'claude' },
      });

      assert.deepEqual([run.code, run.status], [0, 'succeeded'], run.stderr);
      assert.deepEqual(Object.values(statesOf(run)), Array(5).fill('merged'));
      assert.deepEqual(
        run.subjects(run.branch),
        ids.map((id) => `Do task ${id}`),
      );
      for (const [index, id] of ids.entries()) {
        const [{ prompt }] = run.requestsOf(id);
        assert.equal(run.onBranch(`notes/${id}.md`), `Task ${id}`);
        assert.ok(prompt.includes(constraints), prompt);
        assert.ok(prompt.includes(tasks[index]), prompt);
        assert.equal(prompt.match(/^### Task/gm).length, 1);
      }
      // Task 4 starts from what its needs landed, and is told of it.
      const last = run.requestsOf('4').at(-1);
      assert.match(last.results[1], /1\.md\s+2\.md\s+3\.md\s+4\.md/);
      assert.match(last.prompt, /<already-landed>[^]*notes\/2\.md[^]*notes\/3\.md/);
      assertCost(run.costUSD, 15 * AGENTS.claude.replyUSD);
      assert.deepEqual(
        [run.git('status', '--porcelain'), run.git('log', '--format=%s')],
        ['', 'Start'],
      );
    });
  }),
);
