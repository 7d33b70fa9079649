import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { planloom } from '../support/cli';
import { scratchFolder, writeFiles } from '../support/repo';
import { assertExit, planOf, project, task, teamOf } from './support';

const team = (...workstreams) => planOf(teamOf(workstreams));
const ONE_TASK = planOf(task(1));

const CASES = {
  'a cycle': [
    planOf(task(1, { needs: 'Task 2' }), task(2, { needs: 'Task 1' })),
    /^plan\.md:8:17: error: .*1.*2.*1.*\[cycle\]/m,
  ],
  'an unknown reference': [planOf(task(1, { needs: 'Task 7' })), /^plan\.md:8:17: .*unknown-task/m],
  'a plan with no task': ['# Notes\n\nNothing yet.\n', /^plan\.md:1:1: .*no-tasks/m],
  'maxParallelSubagents: 9': [
    ONE_TASK,
    /^guardrail\.config\.yaml:2:25: error: .*8/m,
    'concurrency:\n  maxParallelSubagents: 9\n',
  ],
  'a missing agent': [
    ONE_TASK,
    /error: .*no-such-program/,
    'planloom:\n  agent: mine\n  agents:\n    mine: { command: [no-such-program] }\n',
  ],
  'bad YAML': [team('id: a, scope: [a/'), /^plan\.md:\d+:\d+: .*mode-syntax/m],
  'a missing field': [
    team('id: a', 'id: b, scope: [b/]'),
    /^plan\.md:8:\d+: .*scope.*mode-schema/m,
  ],
  'a dangling workstream': [
    team('id: a, scope: [a/], blocked_by: [z]', 'id: b, scope: [b/]'),
    /^plan\.md:8:40: .*unknown-workstream/m,
  ],
  'a cycle of workstreams': [
    team('id: a, scope: [a/], blocked_by: [b]', 'id: b, scope: [b/], blocked_by: [a]'),
    /^plan\.md:[89]:40: .*\[cycle\]/m,
  ],
  'five workstreams in a wave': [
    team(...[...'abcde'].map((id) => `id: ${id}, scope: [${id}/]`)),
    /^plan\.md:12:11: .*wave-too-large/m,
  ],
  'overlapping scopes': [
    team('id: a, scope: [src/]', 'id: b, scope: [src/b/]'),
    /^plan\.md:9:22: .*scope-overlap/m,
  ],
};

describe('planloom run refuses, and creates nothing, for', () => {
  for (const [title, [plan, message, config]] of Object.entries(CASES)) {
    it(title, async () => {
      const repo = project(plan, config ? { 'guardrail.config.yaml': config } : {});
      const before = repo.traces();
      const result = await repo.cli('run', 'plan.md', '--yes');
      assertExit(result, 2);
      assert.match(result.stderr, message);
      assert.deepEqual(repo.traces(), before);
    });
  }

  it('a folder that is no repository', async () => {
    const cwd = scratchFolder();
    writeFiles(cwd, { 'plan.md': ONE_TASK });
    const result = await planloom(['run', 'plan.md', '--yes', '--agent', 'shell'], { cwd });
    assertExit(result, 2);
    assert.match(result.stderr, /repository/);
    assert.ok(result.stderr.includes(cwd), result.stderr);
    assert.deepEqual(readdirSync(cwd), ['plan.md']);
  });

  it('no terminal and no --yes, even when "y" is piped in', async () => {
    const repo = project(ONE_TASK);
    const before = repo.traces();
    const result = await planloom(['run', 'plan.md', '--json'], { ...repo.options, input: 'y\n' });
    assertExit(result, 2);
    assert.match(result.stderr, /Tier 1[^]*--yes/);
    assert.match(result.json.error, /--yes/);
    assert.deepEqual(repo.traces(), before);
  });
});
