import assert from 'node:assert/strict';
import { describeCorpus, readCorpus } from '../support/corpus';
import { assertExit, project } from './support';

/** Keeps the prompt that it was given, in a file named for its task. */
const AGENT = `
const fs = require('node:fs');
fs.writeFileSync('prompt-' + process.env.PLANLOOM_TASK_ID + '.txt', fs.readFileSync(0));`;
const CONFIG = JSON.stringify({
  planloom: { agent: 'mine', agents: { mine: { command: [process.execPath, '-e', AGENT] } } },
});

describeCorpus('planloom run, on the task lists of other tools', () => {
  for (const name of [
    'speckit/jeongsk+obsidian-note-sage/001-mcp-server-tasks.md',
    'kiro/108yen+task-orchestrator-mcp/task-management-mcp-server-tasks.md',
  ]) {
    it(`runs ${name} to a branch, and ticks it there`, async () => {
      const unticked = readCorpus(name).replace(/^(\s*- )\[x\]/gim, '$1[ ]');
      const repo = project(unticked, { 'guardrail.config.yaml': CONFIG });
      const result = await repo.cli('run', 'plan.md', '--yes', '--json');
      assertExit(result, 0);
      const { tasks, branch } = result.json;
      assert.ok(tasks.length >= 5);
      for (const { id, state } of tasks) {
        assert.equal(state, 'merged');
        assert.ok(repo.git('show', `${branch}:prompt-${id}.txt`).includes(id));
      }
      const ticked = repo.git('show', `${branch}:plan.md`).match(/^\s*- \[x\]/gim);
      assert.ok(ticked.length >= tasks.length);
    });
  }
});
