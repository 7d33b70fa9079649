import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { parsePlan } from '../../src/engine/plan/parse';
import { SAMPLES } from '../engine/plan/formats';
import { describeCorpus, readCorpus } from '../support/corpus';
import { assertExit, project } from './support';

/** Keeps the prompt that it was given, in a file named for its task. */
const AGENT = `
const fs = require('node:fs');
fs.writeFileSync('prompt-' + process.env.PLANLOOM_TASK_ID + '.txt', fs.readFileSync(0));`;
const configOf = (script) =>
  JSON.stringify({
    planloom: { agent: 'mine', agents: { mine: { command: [process.execPath, '-e', script] } } },
  });
const CONFIG = configOf(AGENT);

describe('planloom run, on a plan of each format', () => {
  for (const { format, path, ids, text } of SAMPLES) {
    it(`runs ${path} to a branch, where nothing is left to do`, async () => {
      const repo = project('', { 'guardrail.config.yaml': CONFIG, [path]: text });
      const result = await repo.cli('run', path, '--yes', '--json');
      assertExit(result, 0);
      repo.git('switch', '-q', result.json.branch);
      const prompts = readdirSync(repo.root).filter((name) => name.startsWith('prompt-'));
      const ran = format === 'gsd' ? ids : ids.slice(1);
      assert.deepEqual(
        prompts.sort(),
        ran.map((id) => `prompt-${id}.txt`),
      );
      assert.match(repo.git('show', `HEAD:${prompts.at(-1)}`), /Keep tabs/);
      assert.match((await repo.cli('check', path)).stdout, /3 tasks \(3 done\)/);
    });
  }
});

describe('planloom run, on a checklist with work for a person', () => {
  it('ticks only what was done', async () => {
    const list = (mark) =>
      `- [${mark}] Write the page\n- [ ] Manually test it on a phone\n- [ ] Ship it`;
    const repo = project(list(' '), { 'guardrail.config.yaml': CONFIG });
    const { json } = await repo.cli('run', 'plan.md', '--yes', '--json');
    assert.deepEqual(
      json.tasks.slice(0, 2).map(({ state }) => state),
      ['merged', 'waiting'],
    );
    await repo.cli('task', 'skip', '2');
    assert.match(repo.git('show', `${json.branch}:plan.md`), /^- \[x\] Write.*\n- \[ \] Manually/);
  });
});

describe('planloom run, on a Kiro list', () => {
  it('ticks a checkpoint that changes nothing', async () => {
    const agent = `if (process.env.PLANLOOM_TASK_ID === '1') {${AGENT}}`;
    const list = '- [ ] 1. Write the page\n- [ ] 2. Checkpoint - Ensure all tests pass\n';
    const repo = project(list, { 'guardrail.config.yaml': configOf(agent) });
    const result = await repo.cli('run', 'plan.md', '--yes', '--json');
    assertExit(result, 0);
    assert.match(repo.git('show', `${result.json.branch}:plan.md`), /^- \[x\] 1.*\n- \[x\] 2/);
  });
});

describeCorpus('planloom run, on the task lists of other tools', () => {
  for (const [name, manual] of [
    ['speckit/jeongsk+obsidian-note-sage/001-mcp-server-tasks.md', ['T048']],
    ['kiro/108yen+task-orchestrator-mcp/task-management-mcp-server-tasks.md', []],
  ]) {
    it(`runs ${name} to a branch, and ticks all but what is for a person`, async () => {
      const unticked = readCorpus(name).replace(/^(\s*- )\[x\]/gim, '$1[ ]');
      const repo = project(unticked, { 'guardrail.config.yaml': CONFIG });
      const result = await repo.cli('run', 'plan.md', '--yes', '--json');
      assertExit(result, manual.length > 0 ? 1 : 0);
      const { tasks, branch } = result.json;
      const idsIn = (wanted) => tasks.filter(({ state }) => state === wanted).map(({ id }) => id);
      const merged = idsIn('merged');
      assert.ok(merged.length >= 5);
      assert.deepEqual([idsIn('waiting'), merged.length], [manual, tasks.length - manual.length]);
      for (const id of merged)
        assert.ok(repo.git('show', `${branch}:prompt-${id}.txt`).includes(id));
      for (const id of manual) assertExit(await repo.cli('task', 'skip', id), 0);
      const { tasks: ticked } = parsePlan(repo.git('show', `${branch}:plan.md`));
      assert.deepEqual(
        ticked.filter(({ done }) => !done).map(({ id }) => id),
        manual,
      );
    });
  }
});
