import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder, writeFiles } from '../../support/repo';

const ROOT = join(__dirname, '../../..');

describe("a task's state", () => {
  it('fails tsc with a misspelt phase or field, and only then', () => {
    const lines = [
      `import type { TaskState } from ${JSON.stringify(join(ROOT, 'src/engine/run/core/task'))};`,
      'declare const task: TaskState;',
      "task.phase = { kind: 'skipped', byUser: true, work: null };",
      "task.phase = { kind: 'skiped', byUser: true, work: null };",
      "task.phase = { kind: 'skipped', byUsr: true, work: null };",
      "task.phase = { kind: 'checking', review: { state: 'due' } };",
      'task.atempt = 1;',
    ];
    const cwd = scratchFolder('types');
    const compilerOptions = { typeRoots: [join(ROOT, 'node_modules/@types')] };
    const config = { extends: join(ROOT, 'tsconfig.json'), compilerOptions, include: ['use.ts'] };
    writeFiles(cwd, { 'use.ts': lines.join('\n'), 'tsconfig.json': JSON.stringify(config) });
    const { stdout } = spawnSync(process.execPath, [require.resolve('typescript/bin/tsc')], {
      cwd,
    });
    const wrong = String(stdout).match(/^\S+\(\d+/gm);
    assert.deepEqual(wrong, ['use.ts(4', 'use.ts(5', 'use.ts(6', 'use.ts(7']);
  });
});
