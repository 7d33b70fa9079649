import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { collectGarbage } from '../../src/engine/run/operations/gc';
import { project as cliProject } from '../cli/support';
import { configOf, engineProject, planOf, task } from '../engine/run/support';
import { planloom } from '../support/cli';

describe('field reports of wasted money and disk:', () => {
  it('the proposal names an inherited API key, and says whether anything caps it', async () => {
    const proposalWith = async (budgets) => {
      // Without --yes no agent starts, so any program will do.
      const agents = { claude: { command: [process.execPath] } };
      const config = configOf({ budgets, planloom: { agent: 'claude', agents } });
      const { root } = cliProject(planOf(task(1)), { 'guardrail.config.yaml': config });
      const env = { ANTHROPIC_API_KEY: 'dummy-inherited-key' };
      const { stdout, stderr } = await planloom(['run', 'plan.md'], { cwd: root, env });
      return stdout + stderr;
    };
    const uncapped = await proposalWith({});
    assert.match(uncapped, /will bill .*ANTHROPIC_API_KEY[^]*No cap is set/);
    assert.doesNotMatch(uncapped, /dummy-inherited-key/);
    assert.match(await proposalWith({ perRunUSD: 5 }), /The run is capped at \$5\.00/);
  });

  it('a halted run keeps only the copy that did not land, and gc removes that if the run is named', async () => {
    const project = engineProject(planOf(task(1), task(2), task(3, { sh: 'false' }), task(4)));
    const copies = () =>
      readdirSync(project.worktrees(), { recursive: true }).filter((path) =>
        String(path).endsWith('plan.md'),
      );
    const runs = [await project.run(), await project.run()];
    assert.deepEqual(
      copies().sort(),
      runs.map(({ run }) => `${run}/3/plan.md`),
    );
    const { removed, kept } = await collectGarbage(project.root);
    assert.deepEqual([removed, kept.length, copies().length], [[], 2, 2]);
    assert.match(kept[0], /can still be resumed/);
    for (const { run } of runs) await collectGarbage(project.root, { run });
    assert.deepEqual(copies(), []);
    assert.equal(project.git('worktree', 'list').split('\n').length, 1);
    assert.equal(project.git('branch', '--list', 'autopilot/*'), '');
  });
});
