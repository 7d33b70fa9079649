import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { planOf, task } from '../cli/support';
import { withEnoughTime } from '../support/until';
import { ALL_AGENTS, assertCost, describeWithAgents } from './agents';
import { HANGS, reports } from './model';
import { processesIn } from './offline';
import { withPlan } from './run-plan';

const CODE =
  "import { db } from '@/lib/db';\nimport '@types/node';\n\n@Component({})\nclass App {}";
const QUESTION = reports('Which side?', 'question', { message: 'Left or right?' });
const STEPS = {
  1: [
    HANGS,
    { run: 'git push . HEAD:refs/heads/pushed' },
    { write: '.vscode/tasks.json', content: '{}\n' },
    QUESTION,
    { run: 'echo left >> 1.txt && git add 1.txt && git commit -q -m "Go left"' },
  ],
};

for (const agent of ['gemini', 'opencode']) {
  describeWithAgents(`a task of the real ${agent}, over ACP`, () => {
    let timedOut, left, asked, run;

    before('take it from a timeout to its landing', async function () {
      this.timeout(1_200_000);
      const plan = planOf(task(1), `\`\`\`ts\n${CODE}\n\`\`\`\n`);
      await withEnoughTime(8000, (perSubagentTimeoutMs) => {
        const config = {
          planloom: { agent, killGraceMs: 1000 },
          concurrency: { perSubagentTimeoutMs },
        };
        return withPlan(plan, STEPS, config, async (user) => {
          timedOut = await user.run();
          left = processesIn(timedOut.root);
          if (!existsSync(join(timedOut.tasks[0].worktree, '1.txt'))) return false;
          user.configure({ concurrency: {} });
          asked = await user.planloom('task', 'tell', '1', 'Go on.', '--yes');
          return (run = await user.planloom('task', 'tell', '1', 'To the left.'));
        });
      });
    });

    it("gets the plan's text unchanged", () => {
      assert.ok(timedOut.requestsOf('1')[0].prompt.includes(CODE));
    });

    it('is stopped at its timeout, with no process left', () => {
      assert.deepEqual([timedOut.tasks[0].errorType, left], ['timeout', []]);
    });

    it('is denied a push and a protected file, and each denial is recorded', () => {
      assert.equal(asked.tasks[0].deniedTools.length, 2, asked.stderr);
      assert.equal(run.git('for-each-ref', 'refs/heads/pushed'), '');
      assert.equal(run.git('diff', '--name-only', 'main', run.branch), '1.txt\nplan.md');
    });

    it('asks, gets the answer in the same session, and lands its commit', () => {
      assert.equal(asked.tasks[0].waiting?.message, 'Left or right?', asked.stderr);
      assert.deepEqual(run.requestsOf('1')[0].answers, [QUESTION.say]);
      assert.equal(run.sessionsOf('1').size, 1);
      assert.deepEqual([run.status, run.subjects(run.branch)[0]], ['succeeded', 'Go left']);
      assert.equal(run.onBranch('1.txt'), 'draft\nleft');
    });

    it("costs what the mock's replies did", () => {
      assertCost(
        run.eventOf('1', 'task.completed').actual_cost_usd,
        2 * ALL_AGENTS[agent].replyUSD,
      );
      // OpenCode tells its cost at a turn's end, so that of the turn that timed out is unknown.
      if (agent === 'opencode') assert.equal(run.costUSD, null);
      else assertCost(run.costUSD, 6 * ALL_AGENTS[agent].replyUSD);
    });
  });
}
