import assert from 'node:assert/strict';
import settings from '../../examples/claude-code/settings.json';
import { planloom } from '../support/cli';
import { scratchFolder } from '../support/repo';
import { assertExit, planOf, project, task } from './support';

const [, ...ARGS] = settings.hooks.PreToolUse[0].hooks[0].command.split(' ');

const hook = (plan, cwd = scratchFolder()) =>
  planloom(ARGS, {
    input: JSON.stringify({
      cwd,
      hook_event_name: 'PreToolUse',
      tool_name: 'ExitPlanMode',
      tool_input: { plan, planFilePath: '/home/user/.claude/plans/idea.md' },
    }),
  });

describe('planloom hook exit-plan-mode', () => {
  it('blocks a plan with errors, and tells the model where they are', async () => {
    const result = await hook(planOf(task(1, { needs: 'Task 7' })));
    assertExit(result, 2);
    assert.match(result.stderr, /idea\.md:8:17: error: .*unknown-task/);
  });

  it('stays silent on a sound plan and on prose, so the user is still asked', async () => {
    for (const plan of [planOf(task(1), task(2)), 'Rename the button, then run the tests.']) {
      const { code, stdout, stderr } = await hook(plan);
      assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: '', stderr: '' });
    }
  });

  it("shows the user warnings from the project's own files, and decides nothing", async () => {
    const { root } = project('', { 'here.js': '' });
    const result = await hook(
      planOf(task(1, { files: ['Modify: `here.js`', 'Modify: `gone.js`'] })),
      root,
    );
    assertExit(result, 0);
    assert.deepEqual(Object.keys(result.json), ['systemMessage']);
    assert.match(result.json.systemMessage, /1 warning:\n- .*gone\.js/);
  });

  it('blocks nothing when its input is not what it expects', async () => {
    for (const input of ['', 'null', '{"tool_input":{}}']) {
      const result = await planloom(ARGS, { input });
      assertExit(result, 1);
      assert.match(result.stderr, /tool_input\.plan/);
    }
  });
});
