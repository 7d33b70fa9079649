import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { renderReport } from '../../../../src/engine/run/view/report';
import { assertSucceeded, engineProject, planOf, task } from '../support';

describe("a run's report", () => {
  let project, view, report;
  const sectionOf = (title) => report.split(/^## /m).find((part) => part.startsWith(title));

  before(async () => {
    const commit = (file) => `echo 1 > ${file}; git add -A; git commit -qm ${file}`;
    const plan = planOf(
      task(1, {
        files: ['Create: `1.txt`', 'Create: `forgotten.txt`', 'Modify: `both.txt`'],
        sh: `${commit('1.txt')}\n${commit('extra.txt')}\necho '{"cost_usd": 0.25}'`,
      }),
      task(2, {
        name: 'A | ![cell](https://x.invalid) <img src=x> @team',
        needs: 'none',
        files: ['Modify: `both.txt`'],
        sh: `echo 2 > both.txt; touch 'a \`b\` | c'; echo '{"cost_usd": 1.5}'`,
      }),
      task(3, { needs: 'none', files: ['None'], sh: 'true' }),
    );
    project = engineProject(plan, { files: { 'both.txt': '' } });
    view = await project.run();
    assertSucceeded(view);
    report = readFileSync(view.report, 'utf8');
  });

  it("gives each task's commits as they are on the branch, its time and its cost", () => {
    const log = project.git('log', '--reverse', '--format=%H', 'main..feature/plan');
    const [first, second, third] = log.split('\n').map((sha) => `\`${sha.slice(0, 8)}\``);
    const rows = sectionOf('Tasks').trim().split('\n').slice(4);
    const cells = rows.map((row) => row.split(/ ?(?<!\\)\| ?/).slice(2, -1));
    for (const row of cells) assert.match(row.splice(3, 1)[0], /^[\d.]+ s$/);
    assert.deepEqual(cells, [
      ['landed', 'shell', `${first} ${second}`, '$0.25'],
      ['landed', 'shell', third, '$1.50'],
      ['landed', 'shell', 'no changes', '$0.00'],
    ]);
    assert.match(report, /^- Cost: \$1\.75$/m);
  });

  it('lists undeclared and missing files, and overlaps', () => {
    assert.match(sectionOf('Undeclared files'), /^- Task 1: Write 1: `extra\.txt`$/m);
    assert.match(sectionOf('Missing files'), /\n\n- Task 1: Write 1: `forgotten\.txt`\n\n$/);
    assert.match(sectionOf('Overlap warnings'), /both\.txt/);
  });

  it("keeps a task's name and a file's name as text", () => {
    assert.doesNotMatch(report, /(?<!\\)(<img|\[cell)|@team|https:\/\/x/);
    assert.ok(report.includes('`` a `b` | c ``'));
  });

  it('counts as saved the time in which tasks overlapped, and no time in a halt', () => {
    const at = (minutes) => new Date(minutes * 60_000).toISOString();
    const intervals = [
      [0, 10],
      [4, 12],
      [600, 603],
    ];
    const tasks = view.tasks.map((task, index) => {
      const [startedAt, endedAt] = intervals[index].map(at);
      const spans = [{ kind: 'agent', start: startedAt, end: endedAt }];
      return { ...task, startedAt, endedAt, spans };
    });
    assert.match(
      renderReport({ ...view, tasks }),
      /Time at work: 15 min\. In sequence: 21 min\. Time saved: 6 min\./,
    );
  });

  it('shows a cost that is not known as unknown', () => {
    const tasks = view.tasks.map((task) => ({ ...task, costUSD: null }));
    assert.doesNotMatch(renderReport({ ...view, tasks, costUSD: null }), /\$0/);
  });
});
