import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { createExampleRepo } from '../../examples/scratch';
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

    before(async () => {
      home = scratchFolder('user');
      writeFiles(home, { 'package.json': '{ "type": "module" }', 'program.ts': PROGRAM });
      await execa('npm', ['install', ...NPM_FLAGS, await specOf(copyOfCheckout())], { cwd: home });
    });

    it('holds what the command line and the library need, and no sources', () => {
      const listing = (...path) => readdirSync(join(home, 'node_modules/planloom', ...path)).sort();
      assert.equal(
        listing().join(' '),
        'LICENSE README.md dist docs examples package.json schemas',
      );
      assert.equal(
        listing('dist').join(' '),
        'cli.js concurrent-dispatch.js prices.js server.js supervisor.js types',
      );
    });

    it('runs the example with `planloom`', async () => {
      const { root, plan } = createExampleRepo(scratchFolder());
      const planloom = join(home, 'node_modules', '.bin', 'planloom');
      const { stdout } = await execa(planloom, ['run', plan, '--yes', '--json'], { cwd: root });
      assert.equal(JSON.parse(stdout).status, 'succeeded');
      assert.match(gitIn(root)('show', 'feature/add-reports:README.md'), /rent +1700\.00 #+/);
    });

    it('runs a plan from a strictly typed program', async () => {
      const types = ['--types', 'node', '--typeRoots', join(CHECKOUT, 'node_modules/@types')];
      const tsc = [require.resolve('typescript/bin/tsc'), '--strict', '--module', 'nodenext'];
      await execa(process.execPath, [...tsc, ...types, 'program.ts'], { cwd: home });
      const { teamPlan } = createExampleRepo(scratchFolder());
      const { stdout } = await execa(process.execPath, ['program.js', teamPlan], { cwd: home });
      assert.equal(stdout, 'succeeded 2 true function');
    });
  });
}
