import assert from 'node:assert/strict';
import { planOf, project, task } from '../cli/support';
import { CLI } from '../support/cli';
import { AGENTS, assertCost, describeWithAgents } from './agents';
import { offline, withHome } from './offline';

const planWith = (needs) => planOf(`${task(1, { needs })}\n**check:** \`test -f 1.txt\`\n`);
const offering = (needs) => ({ say: `Here is the plan.\n<plan>\n${planWith(needs)}</plan>` });

// The mock takes the first script whose key is in the prompt.
const SCRIPTS = {
  'There is no Task 9': [offering('none')],
  'Draft an implementation plan': [{ write: 'stray.txt', content: 'no\n' }, offering('Task 9')],
  'Write 1': [{ write: '1.txt', content: '1\n' }],
};

describeWithAgents('a plan drafted by a real agent', () => {
  for (const [agent, { settings, replyUSD }] of Object.entries(AGENTS)) {
    it(`${agent} fixes it after one round of feedback, and runs it to a branch`, async function () {
      this.timeout(600_000);
      const config = JSON.stringify({ planloom: { agent, agents: { [agent]: settings } } });
      const repo = project('', { 'guardrail.config.yaml': config });
      await withHome(async (home) => {
        const planloom = async (...args) => {
          const command = [process.execPath, CLI, ...args, '--json'];
          const { code, stdout, stderr } = await offline(
            { scripts: SCRIPTS, cwd: repo.root, command },
            home,
          );
          assert.equal(code, 0, stderr);
          return JSON.parse(stdout);
        };
        const drafted = await planloom('plan', 'Count to one', '--out', 'one.md');
        assert.deepEqual([drafted.rounds, drafted.warnings], [2, []]);
        assertCost(drafted.costUSD, 3 * replyUSD);
        assert.equal(repo.git('status', '--porcelain', '--ignored'), '?? one.md');
        const { branch } = await planloom('run', 'one.md', '--yes');
        assert.equal(repo.git('show', `${branch}:1.txt`), '1');
      });
    });
  }
});
