import assert from 'node:assert/strict';
import { applyEdits } from '../../../../src/engine/base/text';
import { setAgent } from '../../../../src/engine/plan/graph/edits';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { corpusPlans, describeCorpus, readCorpus } from '../../../support/corpus';
import { check, plan, task } from '../plans';
import { FENCE, lines } from './reading';

const one = (name, ...body) => check(plan(task(`1: ${name}`, ...body))).graph.tasks[0];

describe('who a task is for', () => {
  it('takes a task that plainly reads so as manual', () => {
    for (const name of [
      'Manual verification',
      'Final manual smoke test on a phone',
      'Manually check the layout',
      'Test the three themes by hand',
      'Rotate the key (manual)',
      '[HUMAN] Approve the wording',
      '手动测试',
    ])
      assert.equal(one(name).manual, true, name);
    assert.equal(one('Get a key', '- [ ] This step must be done by a human').manual, true);
  });

  it('takes no feature for a manual task', () => {
    for (const name of [
      'Manual review queue',
      'Manual test mode',
      'Add manual verification',
      'Write the manual testing guide',
      'Human-readable output',
      'User manual',
      'Retry after a manual reconnection',
      '手动测试入口',
    ])
      assert.equal(one(name).manual, undefined, name);
    assert.equal(one('Manual approval', 'Create src/approve.ts').manual, undefined);
  });

  it('takes the checks under a manual heading as manual', () => {
    const text = lines('## 2. Manual testing', '- [ ] 2.1 Scroll the page', '- [ ] 2.2 Fix it');
    assert.deepEqual(
      check(text).graph.tasks.map(({ manual }) => manual),
      [true, undefined],
    );
  });

  it('lets an agent line decide', () => {
    const read = (...parts) => (({ namedAgent, manual }) => [namedAgent, manual])(one(...parts));
    assert.deepEqual(read('Ship', '**agent:** human'), ['human', true]);
    assert.deepEqual(read('Manual verification', '**Agent**: `codex`'), ['codex', undefined]);
    assert.deepEqual(read('Ship', '**Agent:** whoever did the work'), [undefined, undefined]);
  });

  it('writes and changes the agent line', () => {
    for (const text of [plan(task(1, 'Create a.ts'), task(2)), '- [ ] 1. One\r\n- [ ] 2. Two']) {
      const set = (before, name) => applyEdits(before, setAgent(parsePlan(before), '1', name));
      const changed = set(set(text, 'human'), 'codex');
      assert.equal(changed, set(text, 'codex'));
      assert.deepEqual(
        check(changed).graph.tasks.map(({ namedAgent }) => namedAgent),
        ['codex', undefined],
      );
    }
  });

  it('tells a check from work', () => {
    for (const name of ['Checkpoint - all is green', 'Run the full suite', 'Final verification'])
      assert.equal(one(name).isCheck, true, name);
    for (const name of ['Validate the form', 'Run command', 'Verification emails'])
      assert.equal(one(name).isCheck, undefined, name);
  });

  it("finds the task's own commit message", () => {
    const message = (...code) => one('A', lines(`${FENCE}sh`, ...code, FENCE)).commitMessage;
    assert.equal(message('git commit -q -am "fix: a \\"b\\"" -m \'Why\''), 'fix: a "b"\n\nWhy');
    assert.equal(message(`git commit -m "$(cat <<'END'`, 'a', '', 'b', 'END', ')"'), 'a\n\nb');
    assert.equal(message('git commit -m "release $VERSION"'), undefined);
  });
});

describeCorpus('manual tasks in the corpus', () => {
  it('are the ten that are model-labelled so, and no ordinary task', () => {
    const found = ['plans', 'speckit', 'kiro']
      .flatMap((kind) => corpusPlans(kind))
      .flatMap(({ text }) => parsePlan(text).tasks.filter((each) => each.readsAsManual));
    assert.deepEqual(found.map(({ name }) => name.split(' ', 3).join(' ')).sort(), [
      'Manual MCP Inspector',
      'Manual smoke test',
      'Manual smoke test',
      'Manual testing with',
      'Manual verification checklist',
      'Run full manual',
      'Test all 11',
      'Validate quickstart.md instructions',
      'Validate quickstart.md scenarios',
      'Verify Arabic RTL',
    ]);
  });

  it("are two checkpoints and one test by hand in other tools' plans", () => {
    const found = JSON.parse(readCorpus('formats/expected.json')).flatMap(({ file, format }) =>
      parsePlan(readCorpus(`formats/${file}`))
        .tasks.filter((each) => each.readsAsManual)
        .map(({ id }) => `${format} ${id}`),
    );
    assert.deepEqual(found.sort(), ['gsd 1', 'gsd 2', 'openspec 7.4']);
  });
});
