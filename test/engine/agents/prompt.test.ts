import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPrompt, describeUpdate } from '../../../src/engine/agents/prompt';
import { reportInLine } from '../../../src/engine/agents/closing-report';
import { buildReviewPrompt, verdictIn } from '../../../src/engine/agents/review';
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

function partsFor(index, planText = PLAN) {
  const plan = parsePlan(planText);
  const task = analyzePlan(plan, { config: defaultConfig() }).graph.tasks[index];
  return { planText, shared: plan.shared, task, scope: null, landed: [], sharedWorktree: false };
}

const promptFor = (index, more = {}, planText = PLAN) =>
  buildPrompt({ ...partsFor(index, planText), ...more });

const ENCODER = { id: '1', name: 'Write the encoder', files: ['src/encode.ts'] };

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

  it('is the one that the manual shows', () => {
    const prompt = promptFor(1, {
      landed: [ENCODER],
      notes: [{ ...ENCODER, text: 'The function is named encodeCsv, because encode was taken.' }],
      others: [{ id: '3', name: 'Describe it', files: ['docs/export.md'], state: 'running' }],
      documents: ['/home/me/shop/.claude/run-state/RUN/documents/plan/export.md'],
      ...{ setup: 'npm ci', verify: 'npm test', timeoutMs: 1_800_000 },
    });
    const manual = readFileSync(join(__dirname, '../../../docs/prompts.md'), 'utf8');
    assert.equal(/````text\n([^]*)````/.exec(manual.replaceAll('\r', ''))[1], prompt);
  });

  it('never calls a draft or unlanded work landed', () => {
    const [drafted, early] = [{ drafts: [ENCODER] }, { finished: [ENCODER] }].map((more) =>
      promptFor(1, more),
    );
    assert.match(drafted, /<drafts>\n.*do not change them.*\n- Task 1, .*: src\/encode\.ts\n/);
    assert.match(early, /<not-landed-yet>\n.*may change\.\n- Task 1, /);
    assert.doesNotMatch(drafted + early, /already-landed/);
  });

  it('gives its own checks, the task that it lands with, its time limit and its package', () => {
    const { task } = partsFor(0);
    const prompt = promptFor(0, {
      task: { ...task, checks: ['npm test -- encode'] },
      landsWith: { id: '2', name: 'Wire it' },
      ...{ setup: 'npm ci', timeoutMs: 1_800_000, packageFolder: 'apps/shop' },
    });
    assert.match(
      prompt,
      /`apps\/shop`[^]*must pass: npm test -- encode\n.*together with Task 2, "Wire it"[^]*already run in it: npm ci[^]*30 min/,
    );
  });

  it('keeps the latest notes when there are too many', () => {
    const notes = Array.from({ length: 100 }, (_, id) => ({
      id,
      name: 'A',
      text: 'x'.repeat(1000),
    }));
    assert.match(promptFor(1, { notes }), /as it is\.\n- Task 40, [^]*Task 99, /);
  });

  it('holds nothing that an echo would turn into a report', () => {
    assert.deepEqual(
      promptFor(1, { drafts: [ENCODER] })
        .split('\n')
        .filter(reportInLine),
      [],
    );
  });

  it('says in a further turn only what has changed', () => {
    const same = { earlierWork: 'kept', arrived: [], notes: [], formerDrafts: [], conflict: null };
    assert.equal(describeUpdate(same), '');
    assert.match(
      describeUpdate({ ...same, arrived: [ENCODER], formerDrafts: [ENCODER] }),
      /rebased.*\n- Landed: Task 1, .*encode\.ts\n- The draft of Task 1, .* is gone/,
    );
    assert.match(describeUpdate({ ...same, earlierWork: 'lost' }), /last turn are not in it/);
    assert.match(describeUpdate({ ...same, leftOut: [ENCODER] }), /Task 1, .* was skipped/);
  });
});

describe("the reviewer's prompt", () => {
  it('shows every source file before a lockfile, however large the others are', () => {
    const sizes = { 'a.lock': 300_000, 'data.json': 900_000, 'src/cart.js': 5000 };
    const patch = Object.entries(sizes)
      .map(([path, size]) => `diff --git a/${path} b/${path}\n+${'x'.repeat(size)}`)
      .join('\n');
    const files = Object.keys(sizes).map((path) => ({ path, change: 'modified' }));
    const diff = { patch, files, editedTests: [], isGenerated: (path) => path === 'a.lock' };
    const prompt = buildReviewPrompt({
      ...partsFor(0),
      diff,
      conversation: [],
      earlierFindings: '',
    });
    assert.match(prompt, /b\/data\.json\n[^]*b\/src\/cart\.js\n\+x{5000}\ndiff --git a\/a\.lock/);
    assert.match(prompt, /Parts are left out/);
    assert.ok(prompt.length < 210_000);
    assert.equal(verdictIn(prompt), undefined);
  });
});
