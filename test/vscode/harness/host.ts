import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, writeFiles } from '../../support/repo';
import { QUIET_SETTINGS, startCodeServer } from './code-server';
import { canHaveCodeServer, installedVsCode, projectRoot } from './programs';

const sources = join(__dirname, '../host');
// Inside the project, so that VS Code gives the tests the extension's own API object.
const bundles = join(projectRoot, '.cache', 'host-tests');
const runner = join(bundles, 'runner.js');

async function inDesktop(folder, env) {
  const profile = scratchFolder('profile');
  writeFiles(profile, { 'User/settings.json': JSON.stringify(QUIET_SETTINGS) });
  await runTests({
    // Where none is installed, it is downloaded.
    vscodeExecutablePath: installedVsCode(),
    extensionDevelopmentPath: projectRoot,
    extensionTestsPath: runner,
    extensionTestsEnv: env,
    launchArgs: [folder, '--disable-extensions', `--user-data-dir=${profile}`],
  });
}

async function inCodeServer(folder, env) {
  const server = await startCodeServer({ env });
  try {
    const remote = (path) => `vscode-remote://${server.url.host}${encodeURI(path)}`;
    const log = [];
    let exit;
    const exited = new Promise((resolve) => (exit = resolve));
    await server.open(folder, {
      payload: [
        ['extensionDevelopmentPath', remote(projectRoot)],
        ['extensionTestsPath', remote(runner)],
      ],
      async prepare(page) {
        await page.exposeFunction('codeAutomationExit', exit);
        await page.exposeFunction('codeAutomationLog', (_level, args) => log.push(args.join(' ')));
      },
    });
    if (await exited) throw new Error(`The extension host failed:\n${log.join('\n')}`);
  } finally {
    await server.close();
  }
}

/** Runs `host/*.host.ts` inside a VS Code opened on `folder`, and gives each test's result. */
export async function runHostSuite(folder) {
  const tests = readdirSync(sources).filter((name) => name.endsWith('.host.ts'));
  await build({
    entryPoints: ['runner.ts', ...tests].map((name) => join(sources, name)),
    outdir: bundles,
    bundle: true,
    platform: 'node',
    external: ['vscode', 'mocha'],
  });
  const results = join(scratchFolder('results'), 'results.json');
  const env = {
    PLANLOOM_TEST_RESULTS: results,
    PLANLOOM_TEST_FILES: JSON.stringify(tests.sort().map((name) => name.replace(/ts$/, 'js'))),
  };
  await (!installedVsCode() && canHaveCodeServer() ? inCodeServer : inDesktop)(folder, env);
  return JSON.parse(readFileSync(results, 'utf8'));
}
