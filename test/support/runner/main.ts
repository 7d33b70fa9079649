// `npm test -- [--quick] [--jobs N] [--slowest N] [--grep PATTERN] [--except FOLDER] [FILE or FOLDER...]`
import './speed-ups';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { packagedExtension } from '../../vscode/harness/vsix';
import { scratchRoot } from '../repo';
import { calls } from './calls';
import { needsOf } from './needs';
import { findTests, isQuick, longestFirst } from './suites';

// Tests wait on other processes much of the time, and one worker more than cores fills those gaps.
// Each worker may hold an editor, so memory sets the upper limit.
const WORKERS = Math.min(availableParallelism() + 1, 6);

/** Does once what the workers would race to do, and gives the variables that tell them so. */
function prepare(files) {
  const missing = needsOf(files).filter(({ isToInstall }) => isToInstall());
  if (missing.length) {
    const list = missing.map(({ notice }) => `  ${notice}\n`).join('');
    console.log(`These tests will install:\n${list}\`npm run test:quick\` needs none of it.\n`);
  }
  for (const { install } of missing) install();
  const vsix = calls(files, 'packagedExtension') ? packagedExtension() : undefined;
  return { PLANLOOM_TEST_SCRATCH: scratchRoot, PLANLOOM_TEST_VSIX: vsix };
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      quick: { type: 'boolean' },
      jobs: { type: 'string', short: 'j' },
      slowest: { type: 'string' },
      grep: { type: 'string', short: 'g' },
      except: { type: 'string', multiple: true, default: [] },
    },
  });
  const { quick, jobs = `${WORKERS}`, slowest, grep, except } = values;
  const leftOut = new Set(findTests(except));
  const named = findTests(positionals.length ? positionals : ['test']);
  const found = named.filter((file) => !leftOut.has(file));
  const files = longestFirst(quick ? found.filter(isQuick) : found);
  if (!files.length) throw new Error('None of these suites is a quick one.');
  const prepared = prepare(files);
  const timing = {
    PLANLOOM_TEST_SLOWEST: slowest,
    PLANLOOM_TEST_TIMES: slowest && join(scratchRoot, 'times'),
  };
  const env = { ...(quick && { PLANLOOM_SEEDS: '500' }), ...process.env, ...prepared, ...timing };
  const args = [
    require.resolve('mocha/bin/mocha.js'),
    ...['--parallel', '--jobs', jobs],
    ...['--reporter', join(__dirname, '../reporter.cjs'), ...(grep ? ['--grep', grep] : [])],
  ];
  // Ctrl-C reaches mocha too. This process stays to remove the scratch folder after it.
  process.on('SIGINT', () => {});
  const mocha = spawn(process.execPath, [...args, ...files], { env, stdio: 'inherit' });
  const [code] = await once(mocha, 'exit');
  return code ?? 1;
}

main().then(
  (code) => (process.exitCode = code),
  (error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
