import assert from 'node:assert/strict';
import { planOf, statesOf, task } from '../cli/support';
import { ALL_AGENTS, assertCost, describeWithAgents } from './agents';
import { reports } from './model';
import { processesIn } from './offline';
import { withPlan } from './run-plan';

// The agents draw only the cells that change, so these are of letters that no screen has before.
// A text may also be drawn over several frames, so the person waits for its last letter.
const [STUCK, WISH, GRANTED] = ['αβγδ', 'ζηθξ', 'φχψω'];

const SECOND = [
  { run: 'echo 2 > 2.txt' },
  reports(STUCK, 'blocked'),
  { write: 'mine.txt', content: 'mine\n' },
  { say: GRANTED },
];
/** In a session that is carried on, the mock goes on with the steps of task 1. */
const STEPS = {
  1: [{ write: '1.txt', content: '1\n' }, reports('One is there.', 'done'), ...SECOND],
  2: SECOND,
};

const ENTER = { keys: '\r' };
/** Those that ask a person before they write a file, by a word of that question. */
const ASKS = { claude: 'Yes', gemini: 'Allow' };

const dialogueWith = (agent) => [
  { shows: STUCK.at(-1), keys: WISH },
  { shows: WISH.at(-1), ...ENTER },
  ...(ASKS[agent] ? [{ shows: ASKS[agent], ...ENTER }] : []),
  { shows: GRANTED.at(-1), keys: '/exit' },
  ENTER,
];

for (const [agent, { replyUSD }] of Object.entries(ALL_AGENTS)) {
  describeWithAgents(`a session of the real ${agent}`, () => {
    // OpenCode would work on in the folder where its session began.
    const moves = agent !== 'opencode';
    let blocked, opened, run;

    before('run two tasks in it, and take the second over', async function () {
      this.timeout(1_200_000);
      const config = { planloom: { agent, continueSessions: true } };
      await withPlan(planOf(task(1), task(2)), STEPS, config, async (user) => {
        blocked = await user.run();
        if (process.platform !== 'linux') return;
        opened = await user.atTerminal(['task', 'open', '2'], dialogueWith(agent));
        run = await user.planloom('task', 'accept', '2');
      });
    });

    it(`${moves ? 'goes on' : 'gives way to a new one'} in the next task's worktree, where only the new replies count`, () => {
      assert.deepEqual(statesOf(blocked), { 1: 'merged', 2: 'waiting' }, blocked.stderr);
      assert.equal(blocked.tasks[1].waiting.reason, 'blocked');
      assert.equal(blocked.sessionsOf('1', '2').size, moves ? 1 : 2);
      assert.equal(blocked.requests.length, 4);
      for (const { costUSD } of blocked.tasks) assertCost(costUSD, 2 * replyUSD);
      if (moves) assert.equal(blocked.tasks[1].session.tokens, 2 * 1200);
    });

    it('opens for a person, whose changes can be accepted (Linux)', function () {
      if (process.platform !== 'linux') this.skip();
      assert.equal(opened.code, 0, opened.screen);
      const { prompt } = opened.requests.findLast(({ tools }) => tools.length > 0);
      assert.match(prompt, new RegExp(`task 2,[^]*${WISH}`));
      assert.equal(run.status, 'succeeded', run.stderr);
      assert.deepEqual(['2.txt', 'mine.txt'].map(run.onBranch), ['2', 'mine']);
      assertCost(run.costUSD, blocked.costUSD);
      assert.deepEqual(processesIn(run.root), []);
    });
  });
}
