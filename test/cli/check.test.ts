import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { planloom } from '../support/cli';
import { scratchFolder, writeFiles } from '../support/repo';
import { assertExit, planOf, task } from './support';

const GOOD = planOf(task(1), task(2), task(3, { needs: 'Task 1, Task 2' }));
const BAD = planOf(task(1), task(2, { needs: 'Task 1, Task 7' }));

/** Outside any repository. */
function folderWith(files) {
  const cwd = scratchFolder();
  writeFiles(cwd, files);
  return {
    cli: (...args) => planloom(args, { cwd }),
    read: (file) => readFileSync(join(cwd, file)),
  };
}

describe('planloom check', () => {
  it('prints the tasks, tiers and needs as one line of JSON', async () => {
    const result = await folderWith({ 'plan.md': GOOD }).cli('check', 'plan.md', '--json');
    assertExit(result, 0);
    const entry = (id, line, needs) => ({
      id,
      name: `Write ${id}`,
      line,
      writes: [`${id}.txt`],
      reads: [],
      needs: needs.map((need) => ({ id: need, reason: 'declared' })),
      workstream: null,
    });
    assert.deepEqual(result.json, {
      file: 'plan.md',
      mode: 'graph',
      concurrency: 3,
      tiers: [['1', '2'], ['3']],
      tasks: [entry('1', 3, []), entry('2', 14, []), entry('3', 25, ['1', '2'])],
      diagnostics: [],
    });
  });

  it('points at an error in its source line, however the file was saved', async () => {
    for (const text of [BAD, `\uFEFF${BAD.replaceAll('\n', '\r\n')}`]) {
      const result = await folderWith({ 'plan.md': text }).cli('check', 'plan.md');
      assertExit(result, 1);
      const [message, source, marks] = result.stdout.split('\n');
      assert.match(message, /^plan\.md:19:25: error: .*7.* \[unknown-task\]$/);
      assert.equal(source, '  19 | **depends_on:** Task 1, Task 7');
      assert.equal(marks, '     |                         ^^^^^^');
    }
  });

  it('checks every plan, and exits with the worst result', async () => {
    const { cli } = folderWith({ 'good.md': GOOD, 'bad.md': BAD });
    const result = await cli('check', 'bad.md', 'gone.md', 'good.md', '--json');
    assertExit(result, 2);
    const [bad, good, ...more] = result.stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const { message, ...place } = bad.diagnostics[0];
    assert.deepEqual(place, { code: 'unknown-task', severity: 'error', line: 19, column: 25 });
    assert.match(message, /7/);
    assert.deepEqual([good.file, more], ['good.md', []]);
    assert.match(result.stderr, /gone\.md: there is no such file/);
  });

  it("reports the config's errors at their own place", async () => {
    const config = 'concurrency:\n  maxParallelSubagents: 9\n';
    const { cli } = folderWith({ 'plan.md': GOOD, 'guardrail.config.yaml': config });
    const result = await cli('check', 'plan.md');
    assertExit(result, 1);
    assert.match(result.stdout, /^guardrail\.config\.yaml:2:25: error: /);
  });

  it('names the cause when a plan is not UTF-8', async () => {
    const { cli } = folderWith({ 'plan.md': Buffer.from(`\uFEFF${GOOD}`, 'utf16le') });
    const result = await cli('check', 'plan.md');
    assertExit(result, 2);
    assert.match(result.stderr, /not UTF-8/);
  });
});

describe('planloom annotate', () => {
  const PLAIN = planOf(task(1), task(2), task(3, { sh: 'cat 1.txt > 3.txt' }));

  it('prints what --write writes, and then has nothing to add', async () => {
    const saved = `\uFEFF${PLAIN.replaceAll('\n', '\r\n')}`;
    const { cli, read } = folderWith({ 'plan.md': saved });
    const printed = await cli('annotate', 'plan.md');
    assertExit(printed, 0);
    assert.equal(String(read('plan.md')), saved);
    assert.equal(printed.stdout.replace(/\*\*depends_on:\*\*.*\r\n\r\n/g, ''), saved);
    assert.match(printed.stderr, /3 tiers before, \d after/);

    assert.equal((await cli('annotate', 'plan.md', '--write')).stdout, '');
    assert.equal(String(read('plan.md')), printed.stdout);
    assert.match((await cli('annotate', 'plan.md', '--write')).stderr, /nothing to add/);
  });

  it('refuses a file that is no plan, and mentions the errors of one that is', async () => {
    const { cli } = folderWith({ 'notes.md': '# Notes\n', 'plan.md': BAD });
    const refused = await cli('annotate', 'notes.md');
    assertExit(refused, 2);
    assert.match(refused.stderr, /no-tasks/);
    assert.match((await cli('annotate', 'plan.md')).stderr, /1 error already/);
  });

  it('leaves a Latin-1 plan as it is', async () => {
    const bytes = Buffer.from(PLAIN.replace('A plan', 'Café'), 'latin1');
    const { cli, read } = folderWith({ 'plan.md': bytes });
    assertExit(await cli('annotate', 'plan.md', '--write'), 2);
    assert.deepEqual(read('plan.md'), bytes);
  });
});

describe('planloom critique', () => {
  const team = (secondScope) =>
    '# A plan\n\n## Execution Mode\n\nmode: team\nworkstreams:\n' +
    `  - { id: api, scope: [src/api/] }\n  - { id: ui, scope: [${secondScope}] }\n`;

  it('keeps a team with disjoint scopes, and sends one that overlaps solo', async () => {
    const { cli } = folderWith({ 'apart.md': team('src/ui/'), 'overlap.md': team('src/') });
    assert.match((await cli('critique', 'apart.md')).stdout, /^\[keep\] /);
    const { json } = await cli('critique', 'overlap.md', '--json');
    assert.deepEqual([json.mode, json.verdict, json.review], ['team', 'go-solo', null]);
  });

  it('refuses a file with nothing to judge', async () => {
    const result = await folderWith({ 'notes.md': '# Notes\n' }).cli('critique', 'notes.md');
    assertExit(result, 2);
    assert.match(result.stderr, /no-tasks/);
  });
});
