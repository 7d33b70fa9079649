import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assertExit, meet, planOf, project, task } from './support';

const SHORT = 6000;

describe('a result and its reports stay short', () => {
  it('with 50,000 undeclared files, which make one line', async () => {
    const sh = 'touch 1.txt; mkdir made; cd made; seq 50000 | xargs touch';
    const repo = project(planOf(task(1, { sh })));
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 0);
    assert.match(result.stdout, /written but not declared: (made\/\d+,? ){5}and 49995 more\n/);
    const report = readFileSync((await repo.cli('runs', 'show', '--json')).json.report, 'utf8');
    assert.match(report, /^- Task 1: Write 1: (`made\/\d+`,? ){5}and 49995 more$/m);
    for (const text of [result.stdout, result.stderr, report]) assert.ok(text.length < SHORT, text);
  });

  it('with a conflict in many files', async () => {
    const sh = `${meet(1, 2)}\nfor n in $(seq 70); do echo $PLANLOOM_TASK_ID > $n.out; done`;
    const repo = project(planOf(...[1, 2].map((id) => task(id, { needs: 'none', sh }))));
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 1);
    assert.match(result.stdout, /Unmerged: (\d+\.out,? ){5}and 65 more\n/);
    const { tasks } = (await repo.cli('runs', 'show', '--json')).json;
    const { conflictReport, conflictingPaths } = tasks.find(({ state }) => state === 'conflict');
    const report = readFileSync(conflictReport, 'utf8');
    assert.match(report, /^- and 20 more$/m);
    assert.equal(conflictingPaths.length, 70);
    assert.equal(new Set(report.match(/\d+\.out/g)).size, 50);
  });
});
