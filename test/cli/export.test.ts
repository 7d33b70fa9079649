import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { exportRun } from '../../src/engine/run/operations/export';
import { importRun } from '../../src/engine/run/operations/import';
import { ask, byTurn } from '../engine/run/conversation/support';
import { planloom } from '../support/cli';
import { assertValidEvents } from '../support/events';
import { readLog } from '../../src/engine/run/storage/log';
import { gitIn, scratchFolder, writeFiles } from '../support/repo';
import { assertExit, planOf, project, statesOf, task } from './support';

const SECRET = 'sk-live-4f9a8b7c6d5e4f3a2b1c0d9e';
const CONFIG = `planloom:
  agent: shell
  setup: echo built > built.log
  worktrees: { include: [.env] }
`;

/** Another clone at another path, which has only what a remote would give it. */
function cloneOf(repo) {
  const root = join(scratchFolder('clone'), 'elsewhere');
  repo.git('clone', '-q', '--no-local', '--single-branch', repo.root, root);
  const git = gitIn(root);
  const cli = (...args) => planloom(args, { ...repo.options, cwd: root });
  const traces = () => [
    readdirSync(join(root, '..')),
    readdirSync(root),
    git('for-each-ref'),
    git('count-objects', '-v'),
  ];
  return { root, git, cli, traces };
}

describe('runs export and runs import (POSIX)', () => {
  let repo, halted, file;

  before(async function () {
    if (process.platform === 'win32') this.skip();
    // Task 2's agent commits the included file, which must not take its other work down with it.
    const first = `echo kept > kept.txt; git add -f kept.txt .env; git commit -qm Part; echo draft > 2.txt; ${ask('Left or right?')}`;
    const second = 'cat built.log >> 2.txt; grep -c MINE .env >> 2.txt';
    const files = ['Create: `2.txt`', 'Create: `kept.txt`'];
    repo = project(planOf(task(1), task(2, { files, sh: byTurn(first, second) })), {
      '.gitignore': '.env\nbuilt.log\n',
      'guardrail.config.yaml': CONFIG,
    });
    repo.write({ '.env': `API_KEY=${SECRET}\n` });
    halted = (await repo.cli('run', 'plan.md', '--yes', '--json')).json;
    assert.deepEqual(statesOf(halted), { 1: 'merged', 2: 'waiting' });
    file = join(scratchFolder(), 'run.bundle');
    assertExit(await repo.cli('runs', 'export', halted.run, file), 0);
  });

  it('move a waiting run to another clone, where it is approved, answered and merged', async () => {
    const clone = cloneOf(repo);
    const imported = await clone.cli('runs', 'import', file, '--json');
    assertExit(imported, 0);
    const { folder, tasks } = imported.json;
    assert.equal(tasks[1].waiting.message, 'Left or right?');
    assert.equal(readFileSync(join(tasks[1].worktree, '2.txt'), 'utf8'), 'draft\n');
    assert.ok(!clone.git('cat-file', '--batch-all-objects', '--batch').includes(SECRET));

    writeFiles(clone.root, { '.env': 'MINE=1\n' });
    for (const args of [
      ['task', 'tell', '2', 'Left'],
      ['task', 'accept', '2'],
      ['run', 'resume'],
    ]) {
      assertExit(await clone.cli(...args), 2);
    }
    assert.ok(!existsSync(join(tasks[1].worktree, 'built.log')));
    assertExit(await clone.cli('task', 'tell', '2', 'Left', '--yes'), 0);
    assertValidEvents(readLog(join(folder, 'events.ndjson')));

    // A run that has succeeded needs approval in each clone too, since a merge runs its code.
    const [third, again] = [cloneOf(repo), `${file}.again`];
    await exportRun(clone.root, undefined, again);
    await importRun(third.root, again);
    assertExit(await third.cli('runs', 'merge'), 2);
    assertExit(await third.cli('runs', 'merge', '--yes'), 0);
    assertExit(await clone.cli('runs', 'merge'), 0);
    for (const { git } of [clone, third]) {
      assert.deepEqual(
        ['1.txt', 'kept.txt', '2.txt'].map((name) => git('show', `main:${name}`)),
        ['1', 'kept', 'draft\nbuilt\n1'],
      );
    }
  });

  it('refuse a damaged or altered export, and change nothing', async () => {
    const clone = cloneOf(repo);
    const before = clone.traces();
    const bytes = readFileSync(file);
    const flipped = (at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);

    /** A sound bundle, whose manifest is edited. */
    const altered = (edit) => {
      const { git, root } = cloneOf(repo);
      const [commit, ref] = git('bundle', 'unbundle', file).split(' ');
      writeFiles(root, { 'run.json': edit(git('show', `${commit}:run.json`)) });
      git('add', 'run.json');
      git('update-ref', ref, git('commit-tree', '-p', commit, '-m', 'Altered', git('write-tree')));
      git('bundle', 'create', '-q', 'altered', ref);
      return readFileSync(join(root, 'altered'));
    };
    const cases = [
      [Buffer.alloc(0), /damaged/],
      [bytes.subarray(0, -30), /damaged/],
      [flipped(bytes.length >> 1), /damaged/],
      [flipped(bytes.indexOf(halted.run) + 25), /damaged/],
      [altered((text) => text.replace('"slug":"2"', '"slug":"../../x"')), /not allowed/],
      [
        altered((text) => text.replace('"refs":{', `"refs":{"refs/tags/v1":"${halted.tipSha}",`)),
        /does not belong/,
      ],
      [
        altered((text) => text.replaceAll('feature/plan', 'main')),
        /exists here with other commits/,
      ],
    ];
    for (const [content, message] of cases) {
      writeFileSync(`${file}.bad`, content);
      await assert.rejects(importRun(clone.root, `${file}.bad`), { name: 'Refusal', message });
      assert.deepEqual(clone.traces(), before);
    }
    await assert.rejects(importRun(repo.root, file), /has run \w+ already/);
  });

  it('export no credential, from a worktree, its history or saved work', async () => {
    const { worktree } = halted.tasks[1];
    const exporting = () => exportRun(repo.root, halted.run, `${file}.leak`);
    const git = gitIn(worktree);
    git('reset', '-q', halted.tipSha);
    writeFiles(worktree, { 'client.js': `connect('${SECRET}');\n` });
    writeFiles(worktree, { [SECRET]: '' });
    await assert.rejects(exporting(), /the value of API_KEY in \.env/);
    assert.ok(!existsSync(`${file}.leak`));
    rmSync(join(worktree, SECRET));

    git('add', 'client.js');
    git('commit', '-qm', 'Connect');
    const saved = `refs/planloom/saved/${halted.run}/earlier`;
    git('update-ref', saved, 'HEAD');
    const { leftOut, masked } = await exporting();
    assert.ok(leftOut.includes(saved));
    assert.deepEqual(masked, [join(worktree, 'client.js')]);
    const clone = cloneOf(repo);
    const { tasks } = await importRun(clone.root, `${file}.leak`);
    assert.equal(
      readFileSync(join(tasks[1].worktree, 'client.js'), 'utf8'),
      "connect('[hidden]');\n",
    );
    assert.ok(!clone.git('cat-file', '--batch-all-objects', '--batch').includes(SECRET));
  });
});
