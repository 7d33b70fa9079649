import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { version } from '../../package.json';
import { loadBundle } from '../../src/cli/code-cache';
import { CLI } from '../support/cli';
import { scratchFolder } from '../support/repo';

const DIST = dirname(CLI);

describe("the command line's code cache", () => {
  it('is accepted by the Node.js that built it', () => {
    assert.equal(loadBundle(join(DIST, 'cli-program.js')).cachedDataRejected, false);
  });

  it('may be missing or damaged', () => {
    const folder = scratchFolder();
    for (const name of ['cli.js', 'cli-program.js']) cpSync(join(DIST, name), join(folder, name));
    const ask = () => String(execFileSync(process.execPath, [join(folder, 'cli.js'), '--version']));
    assert.equal(ask(), `${version}\n`);
    const cache = readdirSync(DIST).find((name) => name.endsWith('.cache'));
    writeFileSync(join(folder, cache), 'no bytecode');
    assert.equal(ask(), `${version}\n`);
  });
});
