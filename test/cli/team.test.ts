import assert from 'node:assert/strict';
import { assertExit, project, statesOf } from './support';

/** Waits for the workstreams in `$TOGETHER`, if it is one of them, then writes its one file. */
const AGENT = `
const fs = require('node:fs'), path = require('node:path');
const { PLANLOOM_TASK_ID: id, SIGNALS } = process.env;
const { files, together } = JSON.parse(process.argv[1]);
fs.writeFileSync(path.join(SIGNALS, id), '');
const wave = together.find((ids) => ids.includes(id));
const timer = setInterval(() => {
  if (!wave.every((other) => fs.existsSync(path.join(SIGNALS, other)))) return;
  clearInterval(timer);
  fs.mkdirSync(path.dirname(files[id]), { recursive: true });
  fs.writeFileSync(files[id], id + ' saw ' + fs.readdirSync('.').filter((name) => name.startsWith('ws-')).length);
}, 20);`;

function teamProject(plan, files, together) {
  const command = [process.execPath, '-e', AGENT, JSON.stringify({ files, together })];
  const config = {
    concurrency: { maxParallelSubagents: 4 },
    planloom: { agent: 'writer', agents: { writer: { command } } },
  };
  return project(plan, { 'guardrail.config.yaml': JSON.stringify(config) });
}

describe('planloom run, on a team', () => {
  it('runs an unfenced block with no tasks, both workstreams at once', async () => {
    const files = {
      claude: '.claude/commands/release.md',
      gemini: '.gemini/commands/release.toml',
    };
    const workstreams = Object.entries(files).map(
      ([id, file]) => `  - id: ${id}
    subagent_type: general-purpose
    scope: ['${file}']
    isolation: in-process
    blocked_by: []
    blocks: []
`,
    );
    const plan = `# Mirror the release command\n\n## Execution Mode\nmode: team\npr_strategy: bundled\nworkstreams:\n${workstreams.join('')}`;
    const repo = teamProject(plan, files, [['claude', 'gemini']]);
    const { json: checked } = await repo.cli('check', 'plan.md', '--json');
    assert.deepEqual([checked.mode, checked.diagnostics], ['team', []]);

    const result = await repo.cli('run', 'plan.md', '--yes', '--json');
    assertExit(result, 0);
    assert.deepEqual(statesOf(result.json), { claude: 'merged', gemini: 'merged' });
    const landed = repo.git('diff', '--name-only', 'main', result.json.branch);
    assert.deepEqual(landed.split('\n'), Object.values(files));
  });

  it('runs six workstreams in two waves', async () => {
    const waves = [[...'abcd'], [...'ef']];
    const files = Object.fromEntries(waves.flat().map((id) => [id, `ws-${id}/out.txt`]));
    const entry = (id, blockers) =>
      `  - { id: ${id}, scope: [ws-${id}/], blocked_by: [${blockers}] }\n`;
    const entries = [
      ...waves[0].map((id) => entry(id, '')),
      ...waves[1].map((id) => entry(id, waves[0])),
    ];
    const plan = `# Six\n\n## Execution Mode\n\nmode: team\nworkstreams:\n${entries.join('')}`;
    const repo = teamProject(plan, files, waves);
    const result = await repo.cli('run', 'plan.md', '--yes', '--json');
    assertExit(result, 0);
    const landed = repo.git('diff', '--name-only', 'main', result.json.branch);
    assert.deepEqual(landed.split('\n'), Object.values(files));
    assert.match(repo.git('show', `${result.json.branch}:ws-e/out.txt`), /^e saw [56]$/);
  });
});
