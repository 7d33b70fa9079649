import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter } from 'node:path';
import { propose } from '../../../../src/engine/run/operations/propose';
import { ensurePython } from '../../../support/programs';
import { writeFiles } from '../../../support/repo';
import { engineProject, planOf, statesOf, task, taskOf } from '../support';
import { withEnv } from './support';

describe('verify does not pass on', () => {
  const INSTALL = '.venv/lib/python3/site-packages/shop-1.dist-info';
  const BUILD = 'mkdir -p dist && cp src/*.sh dist/';
  for (const [whose, planloom] of Object.entries({
    'its own': { verify: `${BUILD} && sh dist/app.sh` },
    "setup's": { setup: BUILD, verify: 'sh dist/app.sh' },
    "a plain pip install's": {
      setup: `mkdir -p ${INSTALL} && cp src/* .venv && echo '{"dir_info": {}}' > ${INSTALL}/direct_url.json`,
      verify: 'test -e .venv/util.sh',
    },
  })) {
    it(`${whose} output for an earlier commit`, async () => {
      const deleting = task(2, { files: ['Delete: `src/util.sh`'], sh: 'rm src/util.sh' });
      const files = {
        '.gitignore': 'dist\n.venv\n',
        'src/util.sh': '',
        'src/app.sh': '. dist/util.sh',
      };
      const project = engineProject(planOf(task(1), deleting), { config: { planloom }, files });
      assert.deepEqual(statesOf(await project.run()), { 1: 'merged', 2: 'failed' });
    });
  }

  const breaking = (file, content) => [
    task(1),
    task(2, { files: [`Modify: \`${file}\``], sh: `echo '${content}' > ${file}` }),
  ];

  for (const [how, installed] of Object.entries({
    'a path': (source) => ({ '__editable__.shop.pth': `${source}\n` }),
    'a finder': (source) => ({
      '__editable___shop_finder.py': `import sys\nMAPPING = {'shop': '${source}/shop'}\nsys.path.append(MAPPING['shop'][:-5])\n`,
      '__editable__.shop.pth': 'import __editable___shop_finder\n',
    }),
  })) {
    it(`the checkout's source, installed as editable through ${how}`, async () => {
      const file = 'src/shop/__init__.py';
      const project = engineProject(planOf(...breaking(file, 'total = 99')), {
        config: { planloom: { verify: 'python -c "import shop; assert shop.total == 3"' } },
        files: { '.gitignore': '.venv\n__pycache__\n', [file]: 'total = 3\n' },
      });
      ensurePython();
      execFileSync('python3', ['-m', 'venv', '--without-pip', project.path('.venv')]);
      const where = ['-c', 'import sysconfig; print(sysconfig.get_path("purelib"))'];
      const packages = String(execFileSync(project.path('.venv/bin/python'), where)).trim();
      writeFiles(packages, installed(project.path('src')));
      const PATH = project.path('.venv/bin') + delimiter + process.env.PATH;
      const { warnings } = await withEnv({ PATH }, () => propose(project.path('plan.md')));
      assert.match(warnings[0].message, /Python imports this checkout's source through .*\.venv/);
      assert.deepEqual(statesOf(await withEnv({ PATH }, project.run)), {
        1: 'merged',
        2: 'failed',
      });
    });
  }

  function workspaces(planloom = {}) {
    const file = 'packages/lib/index.js';
    const verify = `node -e "assert.equal(require('@shop/lib'), 3)"`;
    const project = engineProject(planOf(...breaking(file, 'module.exports = 99')), {
      config: { planloom: { verify, ...planloom } },
      files: { '.gitignore': 'node_modules\n', [file]: 'module.exports = 3\n' },
    });
    mkdirSync(project.path('node_modules/@shop'), { recursive: true });
    symlinkSync('../../packages/lib', project.path('node_modules/@shop/lib'), 'junction');
    return project;
  }

  it('a package that only the checkout has', async () => {
    assert.match(taskOf(await workspaces().run(), 1).error, /Cannot find module '@shop\/lib'/);
  });

  it("the checkout's source, behind a workspace's link", async () => {
    const project = workspaces({ worktrees: { root: '.claude/worktrees' } });
    assert.deepEqual(statesOf(await project.run()), { 1: 'merged', 2: 'failed' });
    assert.ok(!project.filesOn().some((path) => path.startsWith('node_modules')));
  });

  it('that source behind a node_modules that setup linked', async () => {
    const view = await workspaces({ setup: 'ln -s "$STATE/../../node_modules" .' }).run();
    assert.match(
      taskOf(view, 1).error,
      /node_modules\/@shop\/lib, verify would test your checkout/,
    );
  });
});
