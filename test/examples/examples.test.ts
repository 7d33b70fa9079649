import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createExampleRepo } from '../../examples/scratch';
import { applyEdits } from '../../src/engine/base/text';
import { propose } from '../../src/engine/run/operations/propose';
import { assertExit } from '../cli/support';
import { planloom } from '../support/cli';
import { gitIn, scratchFolder, writeFiles } from '../support/repo';

async function assertClean(plan, tiers) {
  const { json } = await planloom(['check', plan, '--json']);
  assert.deepEqual([json.diagnostics, json.tiers], [[], tiers]);
}

describe('the examples', () => {
  it('`npm start` shows the proposal, the progress, the history and passing tests', () => {
    const temp = scratchFolder();
    const env = { ...process.env, TMPDIR: temp, TEMP: temp, NO_COLOR: '1' };
    const args = ['--import', 'tsx', 'examples/start.ts'];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: 'utf8' });
    assertExit({ code: status, stdout, stderr }, 0);
    assert.match(stderr, /Tier 3[^]*Task 1 running[^]*Task 5 landed/);
    assert.match(
      stdout,
      /History of feature\/add-reports[^]*pass 7\n.*fail 0\n[^]*rent +1700\.00 #{24}/,
    );
  });

  it('both plans check clean', async () => {
    const { plan, teamPlan } = createExampleRepo(scratchFolder());
    await assertClean(plan, [['1', '2', '3'], ['4'], ['5', '6']]);
    await assertClean(teamPlan, [['1', '3'], ['2'], ['4']]);
  });

  it("the team plan's tasks also run as the team that Planloom writes for them", async () => {
    const { root, teamPlan } = createExampleRepo(scratchFolder());
    const [text] = readFileSync(teamPlan, 'utf8').split('## Execution Mode');
    writeFileSync(teamPlan, text);
    writeFileSync(teamPlan, applyEdits(text, (await propose(teamPlan)).critique.toTeam.edits));
    assertExit(await planloom(['run', teamPlan, '--yes'], { cwd: root }), 0);
  });

  it('the team plan runs, and its last workstream sees what the others landed', async () => {
    const { root, teamPlan } = createExampleRepo(scratchFolder());
    const result = await planloom(['run', teamPlan, '--yes', '--json'], { cwd: root });
    assertExit(result, 0);
    gitIn(root)('switch', '--quiet', result.json.branch);
    assert.match(
      readFileSync(`${root}/docs/modules.md`, 'utf8'),
      /json\.js\n.*tsv\.js\n.*over\.js\n$/,
    );
    assert.match(String(execFileSync(process.execPath, ['--test'], { cwd: root })), /pass 5\n/);
  });

  it('the plan that the instructions teach checks clean, with and without its team', async () => {
    const instructions = readFileSync('examples/writing-plans.md', 'utf8');
    const [tasks, team] = [...instructions.matchAll(/````markdown\n([^]*?)````/g)].map(
      ([, text]) => text,
    );
    const folder = scratchFolder();
    writeFiles(folder, { 'graph.md': tasks, 'team.md': `${tasks}\n${team}` });
    for (const name of ['graph', 'team'])
      await assertClean(`${folder}/${name}.md`, [['1', '2'], ['3']]);
  });
});
