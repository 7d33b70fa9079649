import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import config from '../.dependency-cruiser.mjs';
import { scratchFolder, writeFiles } from './support/repo';

const ROOT = join(__dirname, '..');

/** By rule: chains of imports that break it. A name under `src/` is a file, any other a package. */
const WRONG = {
  'engine-boundary': [
    'src/cli → src/engine/git',
    'src/extension → src/engine/run/core',
    'src/cli → src/engine/run/operations',
    'src/extension → src/engine/run/view',
    'src/server → src/engine/plan',
    'src/cli → src/engine/base',
    'src/cli → src/engine/api',
    'src/engine/index.ts → src/engine/run/operations',
  ],
  'light-entries': [
    'src/engine/api/basics.ts → src/engine/run/view',
    'src/engine/api/log.ts → src/engine/platform → node:child_process',
  ],
  'engine-knows-no-front-end': [
    'src/engine/jobs → src/cli/output',
    'src/engine/jobs → vscode',
    'src/engine/jobs → vscode-languageserver/node',
  ],
  'front-ends-apart': ['src/extension → src/cli', 'src/extension → src/server'],
  'vscode-in-extension': ['src/server → vscode', 'src/cli → vscode-languageclient/node'],
  'server-runs-nothing': [
    'src/server → node:child_process',
    'src/server → execa',
    'src/server → simple-git',
    'src/server → src/engine/run/view',
    'src/server → src/engine/plan/disk → src/engine/platform → node:child_process',
  ],
  pure: [
    'src/engine/base → node:fs/promises',
    'src/engine/plan → src/engine/plan/disk',
    'src/engine/run/core → src/engine/run/storage',
    'src/engine/run/core → src/engine/platform → node:fs',
  ],
  'no-file-cycle': ['src/engine/agents → src/engine/agents → back'],
  'no-folder-cycle': ['src/extension/one → src/extension/two → src/extension/one'],
  'layer-order': [
    'src/engine/git → src/engine/advice',
    'src/engine/run/landing → src/engine/run/driver',
  ],
  'unlisted-folder': ['src/engine/extras', 'src/engine/run', 'src/fourth'],
};

const RIGHT = [
  'src/extension → src/engine/api/runs.ts → src/engine/run/operations → src/engine/run/driver → src/engine/git → execa',
  'src/server → src/engine/api/plans.ts → src/engine/plan/disk → node:fs',
  'src/engine/run/core → src/engine/plan → src/engine/base → yaml',
];

/** The files of a chain. Each imports only a type from the next, which is the easiest to miss. */
function filesOf(chain, number) {
  const links = chain.split(' → ');
  const fileAt = (index) =>
    links[index].endsWith('.ts') ? links[index] : `${links[index]}/case${number}-${index}.ts`;
  const importOf = (from, index) => {
    if (links[index] !== 'back' && !links[index].startsWith('src/')) return links[index];
    return '../'.repeat(from.split('/').length - 1) + fileAt(links[index] === 'back' ? 0 : index);
  };
  return links.flatMap((link, index) => {
    if (!link.startsWith('src/')) return [];
    const text = links[index + 1]
      ? `import type { T } from '${importOf(fileAt(index), index + 1)}';`
      : '';
    return [[fileAt(index), `${text}\nexport type U = 1;\n`]];
  });
}

describe('the rules on imports', () => {
  const chains = [...Object.values(WRONG).flat(), ...RIGHT];
  const files = (chain) => filesOf(chain, chains.indexOf(chain));
  let violations;

  before(() => {
    const cwd = scratchFolder('layers');
    writeFiles(cwd, Object.fromEntries(chains.flatMap(files)));
    symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'), 'junction');
    const program = join(ROOT, 'node_modules/dependency-cruiser/bin/dependency-cruise.mjs');
    const args = ['src', '--config', join(ROOT, '.dependency-cruiser.mjs'), '-T', 'json'];
    const { stdout, stderr } = spawnSync(process.execPath, [program, ...args], { cwd });
    assert.ok(stdout.length, String(stderr));
    ({ violations } = JSON.parse(stdout).summary);
  });

  const errorsIn = (...places) =>
    violations
      .filter(({ from, rule }) => places.includes(from) && rule.severity === 'error')
      .map(({ rule }) => rule.name);

  for (const [rule, wrong] of Object.entries(WRONG)) {
    for (const chain of wrong) {
      it(`${rule} fails ${chain}`, () => {
        const errors = errorsIn(files(chain)[0][0], chain.split(' ')[0]);
        assert.ok(errors.includes(rule), `Reported: ${errors.join(', ') || 'nothing'}`);
      });
    }
  }

  for (const chain of RIGHT) {
    it(`allows ${chain}`, () => {
      assert.deepEqual(errorsIn(...files(chain).map(([file]) => file)), []);
    });
  }

  it('has a wrong import for every rule', () => {
    assert.deepEqual([...new Set(config.forbidden.map(({ name }) => name))], Object.keys(WRONG));
  });
});
