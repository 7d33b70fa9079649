import assert from 'node:assert/strict';
import settings from '../../examples/claude-code/settings.json';
import { quoteCommand } from '../../src/engine/platform/shell';
import { describeWithAgents } from '../agents/agents';
import { offline } from '../agents/offline';
import { CLI } from '../support/cli';
import { planOf, project, PUT_PLAN, task } from './support';

/** What the model is told when it presents `plan`. */
async function present(plan) {
  const command = quoteCommand([process.execPath, '-e', PUT_PLAN]);
  const hooks = {
    ...settings.hooks,
    PostToolUse: [{ matcher: 'Read', hooks: [{ type: 'command', command }] }],
  };
  const planloom = JSON.stringify(quoteCommand([process.execPath, CLI])).slice(1, -1);
  const repo = project(plan, {
    '.claude/settings.json': JSON.stringify({ hooks }).replace('planloom', planloom),
  });
  const { requests } = await offline({
    cwd: repo.root,
    // Headless, it has ExitPlanMode only when there is someone to ask. Here nobody ever answers.
    command: [
      'claude',
      '-p',
      'Make a plan.',
      '--permission-mode=plan',
      '--permission-prompt-tool=stdio',
    ],
    scripts: {
      'Make a plan.': [{ read: repo.path('plan.md') }, { tool: 'ExitPlanMode', input: {} }],
    },
  });
  return requests.at(-1).results[1];
}

describeWithAgents('the hook, in the real Claude Code', () => {
  it('sends a plan with an error back to the model', async () => {
    const answer = await present(planOf(task(1, { needs: 'Task 7' })));
    assert.match(answer, /Planloom found 1 error[^]*\.md:8:17: error: .*unknown-task/);
  });

  it('leaves a sound plan to be approved', async () => {
    const answer = await present(planOf(task(1)));
    assert.match(answer, /permission request/i);
  });
});
