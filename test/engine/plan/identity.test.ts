import assert from 'node:assert/strict';
import { progressFile, withProgressOf } from '../../../src/engine/plan/tick';

const list = (...items) =>
  `# Plan\n\n${items.map((item) => `- [${item.startsWith('+') ? 'x' : ' '}] ${item.replace('+', '')}\n`).join('')}`;

describe('a task in an edited plan', () => {
  const approved = list('Add the model', 'Write tests', 'Add the route', 'Write tests');
  const ticked = (ids, current) => progressFile('plan.md', approved, current, ids)?.text;

  for (const [title, ids, expected] of [
    [
      'is found after an insertion',
      ['1'],
      ['New', '+Add the model', 'Write tests', 'Add the route'],
    ],
    ['is found after a move', ['1'], ['Add the route', 'Write tests', '+Add the model']],
    [
      'is found when reworded',
      ['1'],
      ['New', '+Add the user model', 'Write tests', 'Add the route'],
    ],
    [
      'is told from an item with the same text',
      ['2'],
      ['New', 'Write tests', 'Add the model', '+Write tests', 'Add the route', 'Write tests'],
    ],
  ]) {
    it(title, () =>
      assert.equal(ticked(ids, list(...expected).replace('[x]', '[ ]')), list(...expected)),
    );
  }

  it('is not the item that has replaced it', () => {
    assert.equal(ticked(['1'], approved.replace('model', 'modal dialog')), undefined);
    assert.equal(ticked(['1'], approved.replace('model', 'migration')), undefined);
  });

  it('is not found in another plan that has taken over the file', () => {
    assert.equal(ticked(['2'], list('One', 'Write tests', 'Two', 'Three')), undefined);
  });
});

describe("an agent's progress marks", () => {
  const cursor = (status) =>
    `---\nname: X\ntodos:\n  - id: one\n    content: Create a\n${status}  - id: two\n    content: Create b\n    status: completed\n---\n`;
  const json = (status, indent) =>
    JSON.stringify({ tasks: [{ id: 1, ...status, title: 'One' }] }, null, indent);
  const steps = (mark, status) =>
    `# Plan\n\n## Step 1: One${mark}\n\n**Status:** ${status}\n\n## Step 2: Two\n\nText\n`;

  for (const [title, before, after] of [
    ['a box', list('A', 'B'), list('+A', 'B').replace('[ ] B', '[~] B')],
    ['a box, with CRLF', ...[list('A'), list('+A')].map((text) => text.replaceAll('\n', '\r\n'))],
    ['a Cursor status', cursor('    status: pending\n'), cursor('    status: in_progress\n')],
    ['a cancelled to-do', cursor('    status: pending\n'), cursor('    status: cancelled\n')],
    ['a new Cursor status', cursor(''), cursor('    status: completed\n')],
    ['a Task Master status', json({ status: 'pending' }, 2), json({ status: 'done' }, 2)],
    ['a new Task Master status', json({}, 2), json({ status: 'done' }, 2)],
    ['a new status in JSON on one line', json({}), json({ status: 'done' })],
    ['a done mark and a Status line', steps('', 'Not started'), steps(' ✅', 'Done')],
  ]) {
    it(`are undone: ${title}`, () => assert.equal(withProgressOf(before, after), before));
  }

  it('are undone beside an edit, which stays', () => {
    const edited = (status) => json({ status, details: 'A remark' }, 2);
    assert.equal(withProgressOf(json({ status: 'pending' }, 2), edited('done')), edited('pending'));
    const example = (code) => `${list('A')}\n\`\`\`yaml\nstatus: ${code}\n\`\`\`\n`;
    assert.equal(withProgressOf(example(200), example(404)), example(404));
  });
});
