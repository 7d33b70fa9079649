import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inTerminal, meet, planOf, project, task } from './support';

const QUESTION = 'Run this plan? [y/N';
const CTRL_C = '\x03';

describe('planloom run, in a terminal (Linux)', () => {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });

  let terminal;
  afterEach(() => terminal?.close());

  async function atTheGate(plan) {
    const repo = project(plan);
    terminal = inTerminal(['run', 'plan.md'], repo.options);
    await terminal.shows(QUESTION);
    return { repo, terminal };
  }

  for (const [title, keys] of Object.entries({ no: 'n\r', Enter: '\r', 'Ctrl-C': CTRL_C })) {
    it(`starts nothing on ${title}`, async () => {
      const { repo, terminal } = await atTheGate(planOf(task(1)));
      const before = repo.traces();
      terminal.type(keys);
      assert.equal(await terminal.exit, 2);
      assert.match(terminal.text(), /^Not approved/m);
      assert.deepEqual(repo.traces(), before);
    });
  }

  it('starts nothing when the plan was edited while it asked', async () => {
    const { repo, terminal } = await atTheGate(planOf(task(1)));
    repo.write({ 'plan.md': planOf(task(2)) });
    const before = repo.traces();
    terminal.type('y\r');
    assert.equal(await terminal.exit, 2);
    assert.deepEqual(repo.traces(), before);
  });

  it('offers to annotate, shows the proposal again, and runs that', async () => {
    const exporter = (id, name) =>
      task(id, {
        name: `Add the ${name} exporter`,
        files: [`Create: \`export/${name}.js\``],
        sh: `mkdir -p export; echo 'export const ${name} = 1;' > export/${name}.js`,
      });
    const { repo, terminal } = await atTheGate(
      planOf(exporter(1, 'csv'), exporter(2, 'tsv'), exporter(3, 'xml')),
    );
    await terminal.shows('a to add inferred depends_on');
    terminal.type('a\r');
    await terminal.shows(QUESTION);
    terminal.type('y\r');
    assert.equal(await terminal.exit, 0, terminal.text());
    assert.equal((await repo.cli('runs', 'show', '--json')).json.mode, 'graph');
  });

  it('switches a solo plan to a team at the gate, in the plan itself', async () => {
    const plan = planOf(
      ...[1, 2].map((id) => task(id, { needs: 'none' })),
      '## Execution Mode\n\nmode: solo\n',
    );
    const { repo, terminal } = await atTheGate(plan);
    await terminal.shows('t to go team');
    terminal.type('t\r');
    await terminal.shows('s to go solo');
    assert.match(readFileSync(repo.path('plan.md'), 'utf8'), /^mode: team$/m);
    terminal.type('y\r');
    assert.equal(await terminal.exit, 0, terminal.text());
    assert.equal((await repo.cli('runs', 'show', '--json')).json.mode, 'team');
  });

  it('wraps the proposal and cuts the live table to the window', async () => {
    const files = Array.from({ length: 12 }, (_, index) => `Create: \`src/file-${index}.txt\``);
    const sh = `echo ${'busy '.repeat(40)}\n${meet('never')}`;
    const { terminal } = await atTheGate(planOf(task(1, { files, sh })));
    terminal.type('y\r');
    await terminal.shows('…');
    const shown = terminal.text();
    terminal.type(CTRL_C);
    await terminal.exit;
    assert.match(shown, /file-\d+\.txt,\r\n {12}src\/file-/);
    for (const line of shown.split('\r\n')) assert.ok(line.length <= 120, line);
  });

  it('shows live progress, and Ctrl-C cancels and keeps the work', async () => {
    const sh = `echo partial > 1.txt\n${meet('never')}`;
    const { repo, terminal } = await atTheGate(planOf(task(1, { sh })));
    terminal.type('y\r');
    await repo.started('1');
    await terminal.shows('0 of 1 landed');
    terminal.type(CTRL_C);
    assert.equal(await terminal.exit, 1, terminal.text());
    assert.match(terminal.text(), /halted[^]*run resume/);
    const { json } = await repo.cli('runs', 'show', '--json');
    assert.equal(json.halt.reason, 'cancelled');
    assert.equal(readFileSync(join(json.tasks[0].worktree, '1.txt'), 'utf8'), 'partial\n');
  });
});
