import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { identify, isAlive } from '../../../src/engine/platform/process';
import { planOf, project, task } from '../../cli/support';
import { until, withEnoughTime } from '../../support/until';
import { go, processIn, WAIT_FOR_GO } from './jobs';
import { bothOf, stubbornAgent } from './stubborn';

for (const engine of ['alive', 'dead']) {
  describe(`the limits in a run whose engine is ${engine}`, () => {
    before(function () {
      // These agents rely on signals and process groups.
      if (process.platform === 'win32') this.skip();
    });

    /** Starts a run of one task, and waits for its worktree. */
    async function start(sh, config) {
      const repo = project(planOf(task(1, { sh })), {
        'guardrail.config.yaml': JSON.stringify(config),
      });
      const { child, finished, output } = repo.start('run', 'plan.md', '--yes');
      const [, run] = await until('the run', () => /Run (\w{26})/.exec(output.stderr));
      const eventOf = (name) => repo.events(run).find(({ event }) => event === name);
      const { worktree_path: cwd } = await until('the task', () => eventOf('task.started'));
      return {
        cwd,
        eventOf,
        async leaveToItself() {
          if (engine === 'alive') return;
          child.kill('SIGKILL');
          assert.equal((await finished).signal, 'SIGKILL');
        },
        halted: async () =>
          assert.equal((await (engine === 'alive' ? finished : repo.cli('run', 'resume'))).code, 1),
      };
    }

    it('end an agent and its grandchild that ignore SIGTERM, and nothing else', async () => {
      const { run, processes } = await withEnoughTime(6000, async (perSubagentTimeoutMs) => {
        const agents = { mine: stubbornAgent().settings };
        const run = await start('true', {
          concurrency: { perSubagentTimeoutMs },
          planloom: { agent: 'mine', agents, killGraceMs: perSubagentTimeoutMs / 2 },
        });
        const isUp = () => existsSync(join(run.cwd, 'grandchild'));
        await until('the grandchild', () => isUp() || run.eventOf('task.timeout'));
        return !run.eventOf('task.timeout') && { run, processes: await bothOf(run) };
      });
      const bystander = spawn('sleep', ['600'], { cwd: run.cwd });
      try {
        await run.leaveToItself();
        await until('both to end', () => !processes.some(isAlive));
        await run.halted();
        assert.notEqual(identify(bystander.pid), null);
      } finally {
        bystander.kill();
      }
      assert.equal(readFileSync(join(run.cwd, 'signals'), 'utf8'), 'SIGTERM SIGTERM ');
      assert.equal(run.eventOf('task.timeout').killed_signal, 'SIGKILL');
      assert.equal(run.eventOf('task.failed').error_type, 'timeout');
    });

    it('stop an agent that passes its cap, and record what it really spent', async () => {
      const sh = `echo $$ > agent; ${WAIT_FOR_GO}; echo '{"cost_usd": 1.3}'; sleep 600; touch 1.txt`;
      const run = await start(sh, { planloom: { agent: 'shell' }, budgets: { perSubagentUSD: 1 } });
      const agent = await processIn(run, 'agent');
      await run.leaveToItself();
      go(run);
      await until('its end', () => !isAlive(agent));
      await run.halted();
      const { error_type, actual_cost_usd } = run.eventOf('task.failed');
      assert.deepEqual([error_type, actual_cost_usd], ['budget_exceeded', 1.3]);
      assert.ok(!existsSync(join(run.cwd, '1.txt')));
    });
  });
}
