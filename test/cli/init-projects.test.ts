// `init` and then a run, with the real installers and test runners. Jest comes from npm's registry.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { planloom } from '../support/cli';
import { registryEnv } from '../support/environment';
import { ensurePython } from '../support/programs';
import { scratchFolder, scratchRepo } from '../support/repo';
import { assertExit, planOf, statesOf, task } from './support';

const shop = (files) => scratchRepo(files, join(scratchFolder(), 'shop'));

/** Task 1 changes `file` harmlessly, and task 2 breaks it. Gives the config and task 2's error. */
async function initAndRun(repo, file, env = {}) {
  const edit = (id, sh) => task(id, { files: [`Modify: \`${file}\``], sh });
  const breaking = `sed 's/+/-/' ${file} > broken; mv broken ${file}`;
  repo.commit({ 'plan.md': planOf(edit(1, `echo >> ${file}`), edit(2, breaking)) });
  const cli = (...args) => planloom(args, { cwd: repo.root, env });
  // With an agent of the machine's own, init would propose a final review by it.
  repo.write({ 'guardrail.config.yaml': 'planloom:\n  agent: shell\n' });
  const init = await cli('init', '--yes', '--without', 'repair');
  assertExit(init, 0);
  const result = await cli('run', 'plan.md', '--yes', '--agent', 'shell', '--json');
  assertExit(result, 1);
  const [, broken] = result.json.tasks;
  assert.deepEqual(statesOf(result.json), { 1: 'merged', 2: 'failed' }, result.stdout);
  assert.equal(broken.errorType, 'verify_failed');
  assert.equal(repo.git('diff', '--name-only', 'main', 'feature/plan', '--', ':!plan.md'), file);
  assert.equal(repo.git('status', '--porcelain'), '?? guardrail.config.yaml');
  return { config: readFileSync(repo.path('guardrail.config.yaml'), 'utf8'), error: broken.error };
}

/** A build backend that needs no download. It installs as setuptools does for a `src` folder. */
const BACKEND = `import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    name, info = 'shop-1-py3-none-any.whl', 'shop-1.dist-info/'
    with zipfile.ZipFile(os.path.join(folder, name), 'w') as wheel:
        wheel.writestr('shop.pth', os.path.abspath('src'))
        wheel.writestr(info + 'METADATA', 'Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n')
        wheel.writestr(info + 'WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n')
        wheel.writestr(info + 'RECORD', '')
    return name
`;

describe('after init, a sound task lands and a broken one fails verify', function () {
  this.timeout(10 * 60_000);

  it('with npm workspaces and Jest', async () => {
    const [json, env] = [JSON.stringify, { ...process.env, ...registryEnv() }];
    const repo = shop({
      '.gitignore': 'node_modules\n',
      '.npmrc': 'audit=false\nfund=false\nprefer-offline=true\n',
      'package.json': json({
        workspaces: ['packages/*'],
        scripts: { test: 'jest' },
        devDependencies: { jest: '29.7.0' },
      }),
      'packages/sums/package.json': json({ name: '@shop/sums', version: '1.0.0' }),
      'packages/sums/index.js': 'exports.add = (a, b) => a + b;\n',
      'packages/till/package.json': json({ name: 'till', dependencies: { '@shop/sums': '*' } }),
      'packages/till/till.test.js':
        "test('adds', () => expect(require('@shop/sums').add(2, 1)).toBe(3));\n",
    });
    const inCheckout = (line) =>
      execFileSync('sh', ['-c', line], { cwd: repo.root, env, stdio: 'pipe' });
    inCheckout('npm install');
    const { config, error } = await initAndRun(repo, 'packages/sums/index.js', env);
    assert.match(config, /setup: npm ci\n {2}verify: npm test\n/);
    assert.match(error, /Expected: 3\s+Received: 1/);
    // The failed task's worktree is still there, and Jest must not find its tests.
    assert.equal(JSON.parse(String(inCheckout('npx jest --json'))).numTotalTests, 1);
  });

  it('with an active Python virtual environment that imports the checkout', async () => {
    ensurePython();
    const repo = shop({
      '.gitignore': '.venv\n__pycache__\n',
      'pyproject.toml':
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["scripts"]\n',
      'scripts/backend.py': BACKEND,
      'src/shop/__init__.py': 'def add(a, b):\n    return a + b\n',
      'tests/test_shop.py':
        'import shop, unittest\n\nclass Sums(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(shop.add(2, 1), 3)\n',
    });
    const VIRTUAL_ENV = repo.path('.venv');
    const PATH = join(VIRTUAL_ENV, 'bin') + delimiter + process.env.PATH;
    const env = { VIRTUAL_ENV, PATH, PIP_NO_INDEX: '1', PIP_DISABLE_PIP_VERSION_CHECK: '1' };
    execFileSync('python3', ['-m', 'venv', VIRTUAL_ENV]);
    execFileSync('pip', ['install', '-qe', repo.root], { env: { ...process.env, ...env } });
    const { config, error } = await initAndRun(repo, 'src/shop/__init__.py', env);
    assert.match(config, /setup: python3 -m venv \.venv && .* pip install -q -e \.\n/);
    assert.match(error, /AssertionError: 1 != 3/);
  });
});
