// Whole runs on Windows and macOS. On Linux they run on Windows under Wine, which `.ci/wine` sets up.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bundled } from '../support/bundle';
import { CLI } from '../support/cli';
import { scratchFolder } from '../support/repo';
import { SCENARIOS } from './scenarios';

const WINE = resolve(__dirname, '../../.cache/wine');
const usesWine = process.platform === 'linux';

const WINE_ENV = {
  PATH: '/usr/bin:/bin',
  LANG: 'C.UTF-8',
  HOME: join(WINE, 'home'),
  WINEPREFIX: join(WINE, 'prefix'),
  WINEPATH: 'C:\\programs\\node;C:\\programs\\git',
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=',
};

/** Wine shows Linux's root as the drive Z. */
const onDriveZ = (path) => `Z:${path.replaceAll('/', '\\')}`;

/** Runs one scenario in a process of its own, on the system under test. */
async function assertScenario(title) {
  const paths = [await bundled(join(__dirname, 'main.ts')), CLI];
  const [program, ...args] = usesWine
    ? ['wine', 'node', ...paths.map(onDriveZ)]
    : [process.execPath, ...paths];
  // Under Wine, Node.js cannot write to a Unix pipe.
  const log = join(scratchFolder('scenario'), 'output.log');
  const output = openSync(log, 'a');
  const env = usesWine ? WINE_ENV : process.env;
  const child = spawn(program, [...args, title], { env, stdio: ['ignore', output, output] });
  closeSync(output);
  await once(child, 'exit');
  assert.match(readFileSync(log, 'utf8'), /^The scenario passed\.$/m);
}

const lacksWine = usesWine && !existsSync(join(WINE, 'ready'));
const system = usesWine ? 'Windows, under Wine' : process.platform;

(lacksWine ? describe.skip : describe)(
  `Planloom on ${system}${lacksWine ? ' (needs Wine, which .ci/wine sets up)' : ''}`,
  function () {
    this.timeout(900_000);
    // This ends only the processes of the tests' own Wine prefix.
    if (usesWine) after(() => void spawnSync('wineserver', ['--kill'], { env: WINE_ENV }));
    for (const title of Object.keys(SCENARIOS)) it(title, () => assertScenario(title));
  },
);
