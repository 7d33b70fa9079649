import assert from 'node:assert/strict';
import { planOf, statesOf, task } from '../cli/support';
import { AGENTS, assertCost, describeWithAgents } from './agents';
import { reports } from './model';
import { processesIn } from './offline';
import { withPlan } from './run-plan';
import { USAGE_LIMITS } from './usage-limits';

const REVIEWERS = { claude: 'codex', codex: 'gemini', gemini: 'claude' };

const QUESTION = reports('Which side?', 'question', { message: 'Left or right?' });
const FINDING = { file: '1.txt', line: 2, message: 'This line is a placeholder.' };
const REVIEWS = {
  '+stub': [{ say: JSON.stringify({ verdict: 'changes', findings: [FINDING] }) }],
  'Review the finished work': [{ say: '{"verdict": "pass"}' }],
};

const stepsFor = (agent) => ({
  1: [
    { write: '1.txt', content: 'draft\n' },
    QUESTION,
    { run: 'echo stub >> 1.txt' },
    { ...USAGE_LIMITS[agent], once: true },
    { say: 'That should be all.' },
    reports('Here is the report.', 'done', { concerns: ['It is untested.'] }),
    { run: 'printf "draft\\nleft\\n" > 1.txt' },
    reports('Mended.', 'done'),
  ],
  2: [{ write: '2.txt', content: '2\n' }],
});

for (const [agent, reviewer] of Object.entries(REVIEWERS)) {
  describeWithAgents(`a conversation with the real ${agent}, reviewed by ${reviewer}`, () => {
    let asked, run;

    before('run until task 1 asks, and answer it', async function () {
      this.timeout(1_200_000);
      const plan = planOf(task(1), task(2, { needs: 'None' }));
      const config = {
        // With one slot, task 2 can start only once task 1 waits.
        planloom: { agent, review: { agent: reviewer }, providerRateLimitConcurrency: 1 },
        // Claude Code tells the time of a reset only to a subscriber.
        subscribed: agent === 'claude',
        scripts: REVIEWS,
      };
      await withPlan(plan, stepsFor(agent), config, async (user) => {
        asked = await user.run();
        run = await user.planloom('task', 'tell', '1', 'To the left.');
      });
    });

    it('has a question wait while other tasks land', () => {
      assert.deepEqual([asked.code, asked.halt.reason], [1, 'waiting'], asked.stderr);
      assert.deepEqual(statesOf(asked), { 1: 'waiting', 2: 'merged' });
      assert.deepEqual(asked.tasks[0].waiting, {
        reason: 'question',
        message: 'Left or right?',
        until: null,
      });
    });

    it('gives the answer, and every later turn, to the same session', () => {
      const [{ prompt, answers }] = run.requestsOf('1');
      assert.deepEqual(answers, [QUESTION.say]);
      assert.match(prompt, /To the left\./);
      assert.equal(
        run
          .requestsOf('1')
          .at(-1)
          .prompt.match(/Carry out one task/g).length,
        1,
      );
      assert.equal(run.sessionsOf('1').size, 1);
    });

    it('waits out a usage limit until its reset, and goes on by itself', () => {
      const limit = run.eventsOf('1', 'task.waiting')[1];
      assert.equal(limit?.reason, 'limit', run.stderr);
      assert.match(limit.message, /reached a usage limit/);
      assert.ok(run.eventsOf('1', 'task.started')[2].ts >= limit.until, JSON.stringify(limit));
      assert.equal(run.tasks[0].attempt, 1);
    });

    it('asks for a missing report', () => {
      assert.match(run.requestsOf('1').at(-1).prompt, /had no closing report/);
      assert.deepEqual(run.tasks[0].concerns, ['It is untested.']);
    });

    it("sends the reviewer's finding back, and lands the mended work", () => {
      const verdicts = run.eventsOf('1', 'task.reviewed').map(({ verdict }) => verdict);
      assert.deepEqual(verdicts, ['changes', 'pass']);
      assert.ok(run.requestsOf('1').at(-1).prompt.includes(`1.txt:2: ${FINDING.message}`));
      assert.deepEqual([run.code, run.status], [0, 'succeeded'], run.stderr);
      assert.equal(run.onBranch('1.txt'), 'draft\nleft');
      assert.deepEqual(processesIn(run.root), []);
    });

    it("costs what the mock's replies did, each counted once", () => {
      const [own, review] = [agent, reviewer].map((name) => AGENTS[name].replyUSD);
      const billed = [...asked.requests, ...run.requests].filter(({ billed }) => billed);
      assert.equal(billed.length, 7 + 2 + 3);
      assertCost(run.tasks[0].costUSD, 7 * own + 2 * review);
      assertCost(run.tasks[1].costUSD, 2 * own + review);
      assertCost(run.costUSD, 9 * own + 3 * review);
    });
  });
}
