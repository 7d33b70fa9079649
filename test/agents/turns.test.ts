import assert from 'node:assert/strict';
import { AGENTS, assertCost, describeWithAgents, LIMITS, runAgent } from './agents';
import { reportOf } from './model';

const QUESTION = `Which side?\n${reportOf('question', { message: 'Left or right?' })}`;

for (const [agent, { replyUSD }] of Object.entries(AGENTS)) {
  describeWithAgents(`turns of the real ${agent}`, function () {
    this.timeout(600_000);

    it('carry one session on, each at its own cost, even after one that was stopped', async () => {
      const { turns, requests } = await runAgent(
        agent,
        [
          { write: 'a.txt', content: 'a\n' },
          { say: QUESTION },
          { run: 'sleep 0.5; touch halfway; sleep 605' },
        ],
        {
          turns: [
            {},
            { message: 'To the left.', stopAt: 'halfway' },
            { message: '/etc is not yours. Go on.' },
          ],
        },
      );
      const [asked, stopped, done] = turns;
      assert.deepEqual(asked.report, {
        task_status: 'question',
        message: 'Left or right?',
        concerns: [],
      });
      assert.deepEqual([stopped.end, stopped.report], [{ kind: 'stopped' }, undefined]);
      assert.deepEqual([done.end.kind, done.report.task_status], ['succeeded', 'done'], done.log);
      assert.deepEqual([stopped.session.id, done.session.id], [asked.session.id, asked.session.id]);

      const { prompt, answers } = requests.at(-1);
      assert.deepEqual(answers, [QUESTION]);
      assert.equal(prompt.match(/Do the task\./g).length, 1);
      assert.match(prompt, /To the left\.[^]*\/etc is not yours/);
      assert.equal(requests.length, 4);
      turns.forEach(({ costUSD }, index) => assertCost(costUSD, [2, 1, 1][index] * replyUSD));
      assert.deepEqual([done.session.tokens, done.session.contextTokens], [4 * 1200, 1200]);
    });

    it('start afresh with the whole prompt when the session is gone, and tell a rate limit', async () => {
      const session = { id: '0a1b2c3d-0000-4000-8000-000000000000', tokens: 5 };
      const { turns, requests } = await runAgent(agent, [{ run: 'ls' }, LIMITS.rate], {
        turns: [{ message: 'To the left.', session }],
      });
      const [{ end, costUSD, session: next, log }] = turns;
      assert.match(log, /cannot be continued/);
      assert.match(requests[0].prompt, /Do the task\.\n\nTo the left\./);
      assert.notEqual(next.id, session.id);
      assert.deepEqual([end.cause, next.tokens], ['rate-limit', 1205], end.message);
      assertCost(costUSD, replyUSD);
    });
  });
}
