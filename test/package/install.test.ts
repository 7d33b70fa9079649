import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { createExampleRepo } from '../../examples/scratch';
import { planOf, project, task } from '../cli/support';
import { registryEnv } from '../support/environment';
import { gitIn, scratchFolder, scratchRepo, writeFiles } from '../support/repo';

const CHECKOUT = resolve(__dirname, '../..');
const NPM_FLAGS = ['--prefer-offline', '--no-audit', '--no-fund'];

const PROGRAM = `
import { computeEffectiveConcurrency, runScheduler, type RunView } from 'planloom/concurrent-dispatch';

const states = new Set<string>();
const run: RunView = await runScheduler({
  plan: process.argv[2],
  overrides: { maxParallel: 2 },
  approve: (proposal) => proposal.estimateUSD === 0,
  onChange: (view) => view.tasks.forEach(({ state }) => states.add(state)),
});
// @ts-expect-error: a status is one of three words, which shows that the types are not \`any\`.
run.status === 'finished';
console.log(run.status, run.spec.concurrency, states.has('running'), typeof computeEffectiveConcurrency);
`;

const ROOT_PROGRAM = `
import { cancelRun, checkPlan, listRuns, Refusal, resumeRun, runScheduler, showRun } from 'planloom';

const plan = process.argv[2];
let cancelling: Promise<unknown> | undefined;
const halted = await runScheduler({
  plan,
  approve: () => true,
  onChange: ({ run, tasks }) => {
    if (tasks[0].activity === 'Waiting') cancelling ??= cancelRun({ cwd: plan, run });
  },
});
await cancelling;
const refusal: unknown = await resumeRun({ cwd: plan }).catch((error) => error);
process.env.RESUMED = '1';
await resumeRun({ cwd: plan, confirmInterrupted: ['1'] });
console.log(
  checkPlan(plan).tasks.length,
  halted.halt?.reason,
  refusal instanceof Refusal && refusal.problems.length,
  (await listRuns({ cwd: plan })).length,
  (await showRun({ cwd: plan, run: halted.run })).status,
);
`;

/** The checkout as it is now, committed afresh: packing builds, which must not disturb `dist/`. */
function copyOfCheckout() {
  const root = scratchFolder('source');
  const listed = gitIn(CHECKOUT)('ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of listed.split('\0')) {
    if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(root, file));
  }
  return scratchRepo({}, root).root;
}

async function tarballOf(source) {
  const [modules, folder] = [join(source, 'node_modules'), scratchFolder('tarball')];
  symlinkSync(join(CHECKOUT, 'node_modules'), modules, 'junction');
  await execa('npm', ['pack', '--pack-destination', folder], { cwd: source });
  rmSync(modules);
  return join(folder, readdirSync(folder)[0]);
}

for (const [origin, specOf] of Object.entries({
  'an npm pack tarball': tarballOf,
  'a local git URL': (source) => `git+${pathToFileURL(source)}`,
})) {
  describe(`the npm package, installed from ${origin}`, function () {
    this.timeout(900_000);
    let home;

    function compile(file) {
      const types = ['--types', 'node', '--typeRoots', join(CHECKOUT, 'node_modules/@types')];
      const tsc = [require.resolve('typescript/bin/tsc'), '--strict', '--module', 'nodenext'];
      return execa(process.execPath, [...tsc, ...types, file], { cwd: home });
    }

    before(async () => {
      home = scratchFolder('user');
      writeFiles(home, {
        'package.json': '{ "type": "module" }',
        'program.ts': PROGRAM,
        'root.ts': ROOT_PROGRAM,
      });
      const spec = await specOf(copyOfCheckout());
      await execa('npm', ['install', ...NPM_FLAGS, spec], { cwd: home, env: registryEnv() });
    });

    it('holds what the command line and the library need, and no sources', () => {
      const listing = (...path) => readdirSync(join(home, 'node_modules/planloom', ...path)).sort();
      assert.equal(
        listing().join(' '),
        '.claude-plugin CHANGELOG.md LICENSE README.md dist docs examples package.json plugin schemas',
      );
      assert.equal(
        listing('dist').join(' '),
        'cli.js concurrent-dispatch.js mcp-sdk.js native prices.js remote.js server.js supervisor.js types',
      );
    });

    it('brings no other package, and declares types that reach nothing inside the engine', () => {
      const modules = join(home, 'node_modules');
      assert.deepEqual(
        readdirSync(modules).filter((name) => !name.startsWith('.')),
        ['planloom'],
      );
      const types = join(modules, 'planloom/dist/types');
      assert.deepEqual(readdirSync(types), ['index.d.ts']);
      const declarations = readFileSync(join(types, 'index.d.ts'), 'utf8');
      assert.doesNotMatch(declarations, /['"]\.\.\/|^import |\bimport\(|^\/\/\/ <reference/m);
    });

    it('runs the example with `planloom`', async () => {
      const { root, plan } = createExampleRepo(scratchFolder());
      const planloom = join(home, 'node_modules', '.bin', 'planloom');
      const { stdout } = await execa(planloom, ['run', plan, '--yes', '--json'], { cwd: root });
      assert.equal(JSON.parse(stdout).status, 'succeeded');
      assert.match(gitIn(root)('show', 'feature/add-reports:README.md'), /rent +1700\.00 #+/);
    });

    it('runs a plan from a strictly typed program', async () => {
      await compile('program.ts');
      const { teamPlan } = createExampleRepo(scratchFolder());
      const { stdout } = await execa(process.execPath, ['program.js', teamPlan], { cwd: home });
      assert.equal(stdout, 'succeeded 2 true function');
    });

    it("checks, cancels, resumes, lists and shows from the package's root", async () => {
      await compile('root.ts');
      const sh = 'echo 1 > 1.txt; echo Waiting; [ -n "$RESUMED" ] || sleep 100';
      const plan = project(planOf(task(1, { sh }))).path('plan.md');
      const { stdout } = await execa(process.execPath, ['root.js', plan], { cwd: home });
      assert.equal(stdout, '1 cancelled 1 1 succeeded');
    });
  });
}
