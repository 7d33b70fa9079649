import assert from 'node:assert/strict';
import { buildPrompt } from '../../../src/engine/agents/prompt';
import { analyzePlan } from '../../../src/engine/plan/analyze';
import { defaultConfig } from '../../../src/engine/plan/config/parse-config';
import { parsePlan } from '../../../src/engine/plan/parse';

const PLAN = `# Export

Use no new dependency.

### Task 1: Write the encoder

**Files:**
- Create: \`src/encode.ts\`

Quote every field.

### Task 2: Wire it

**Files:**
- Modify: \`src/app.ts\`

**depends_on:** Task 1

Add the button.
`;

function promptFor(index, more = {}, planText = PLAN) {
  const plan = parsePlan(planText);
  const task = analyzePlan(plan, { config: defaultConfig() }).graph.tasks[index];
  const parts = { shared: plan.shared, task, scope: null, landed: [], sharedWorktree: false };
  return buildPrompt({ planText, ...parts, ...more });
}

describe('the prompt', () => {
  it('holds the shared text, its own task and what its needs landed, and no other task', () => {
    const landed = [{ id: '1', name: 'Write the encoder', files: ['src/encode.ts'] }];
    const prompt = promptFor(1, { landed });
    assert.match(
      prompt,
      /Use no new dependency\.[^]*<task>\n### Task 2: Wire it\n[^]*Add the button\./,
    );
    assert.match(prompt, /To create or change: src\/app\.ts/);
    assert.match(prompt, /Task 1, "Write the encoder": src\/encode\.ts/);
    assert.doesNotMatch(prompt, /Quote every field|previous-attempt/);
    assert.equal(prompt.split('### Task 2').length, 2);
  });

  it('holds a plan with no tasks once', () => {
    const prompt = promptFor(
      0,
      {},
      '# Tidy\n\nSort the imports.\n\n## Execution Mode\nmode: solo\n',
    );
    assert.equal(prompt.split('Sort the imports.').length, 2);
  });

  it('keeps an agent in a shared worktree to its scope and away from git', () => {
    const prompt = promptFor(0, { sharedWorktree: true, scope: ['src/'] });
    assert.match(prompt, /Change nothing outside: src\/\n[^]*run no git command that writes/);
  });

  it('hands back the failure of the last attempt', () => {
    assert.match(
      promptFor(0, { failure: '1 test failed' }),
      /<previous-attempt-failed>\n1 test failed\n/,
    );
  });
});
