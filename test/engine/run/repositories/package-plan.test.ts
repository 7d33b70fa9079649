import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkPlan } from '../../../../src/engine/plan/check';
import { planContext } from '../../../../src/engine/plan/disk/context';
import { propose } from '../../../../src/engine/run/operations/propose';
import { startRun } from '../../../../src/engine/run/operations/start';
import { assertSucceeded, engineProject, planOf, task } from '../support';

const FILES = {
  'src/main.js': '',
  'apps/shop/package.json': '{}',
  'apps/shop/src/price.js': 'old\n',
  'apps/blog/.specify/keep': '',
};

describe("a plan in a monorepo's package", () => {
  it('has its paths taken from the package only where they fit it better than the root', () => {
    const project = engineProject('', { files: FILES });
    const writesOf = (planPath, ...paths) => {
      const plan = planOf(task(1, { files: paths.map((path) => `Write: \`${path}\``) }));
      return checkPlan(plan, planContext(project.path(planPath)).context).graph.tasks[0].writes;
    };
    assert.deepEqual(writesOf('apps/shop/docs/plan.md', 'src/price.js', '../../new.js'), [
      'apps/shop/src/price.js',
      'new.js',
    ]);
    assert.deepEqual(writesOf('apps/blog/specs/1/plan.md', 'new/a.js'), ['apps/blog/new/a.js']);
    for (const path of ['apps/shop/src/new.js', 'src/main.js', 'new/a.js']) {
      assert.deepEqual(writesOf('apps/shop/docs/plan.md', path), [path]);
    }
    assert.deepEqual(writesOf('docs/plan.md', 'src/price.js'), ['src/price.js']);
  });

  it("points a check's absolute path at the worktree, from wherever the check has changed to", () => {
    const project = engineProject('', { files: FILES });
    const { root } = project;
    const checkOf = (planPath, command) => {
      const plan = planOf(task(1, { files: ['Modify: `src/price.js`'] })).replace(
        '**Files',
        () => `**check:** \`${command}\`\n\n**Files`,
      );
      return checkPlan(plan, planContext(project.path(planPath)).context).graph.tasks[0].checks[0];
    };
    assert.equal(
      checkOf('apps/shop/plan.md', `cd ${root}/src && node ${root}/test.js`),
      'cd "./apps/shop" && cd ../../src && node ../test.js',
    );
    assert.equal(checkOf('apps/shop/plan.md', 'npm test'), 'cd "./apps/shop" && npm test');
    assert.equal(checkOf('plan.md', `cd "${root}" && ls ${root}/src`), 'cd "." && ls ./src');
  });

  it('runs its scripts there, and names the package in the prompt', async () => {
    const files = ['Modify: `src/price.js`', 'Create: `src/tax.js`'];
    const plan = planOf(
      task(1, { files, sh: 'echo new | tee src/price.js > src/tax.js' }),
      task(2, { files: ['Modify: `package.json`'] }).replace(
        '**Files',
        '**agent:** mine\n\n**Files',
      ),
    );
    const sh = 'cat > "$SIGNALS/prompt"; echo >> apps/shop/package.json';
    const project = engineProject('', {
      files: { ...FILES, 'apps/shop/plan.md': plan },
      config: { planloom: { agents: { mine: { command: ['sh', '-c', sh] } } } },
    });
    const proposal = await propose(project.path('apps/shop/plan.md'));
    assert.deepEqual([proposal.spec.packageFolder, proposal.warnings], ['apps/shop', []]);
    const view = await (await startRun(proposal)).finished;
    assertSucceeded(view);
    const prompt = readFileSync(join(project.signals, 'prompt'), 'utf8');
    assert.match(prompt, /belongs to the package `apps\/shop`/);
    assert.equal(
      project.git('diff', '--name-only', 'main', view.branch),
      'apps/shop/package.json\napps/shop/plan.md\napps/shop/src/price.js\napps/shop/src/tax.js',
    );
  });
});
