import assert from 'node:assert/strict';
import { itemsOf, lineOf, objectIn } from '../../../src/engine/advice/answer';

describe("reading an agent's answer", () => {
  const answer = { changes: [{ task: '2', reason: 'calls f({"a": 1}) }' }, { task: '3' }] };
  const json = JSON.stringify(answer);

  for (const [form, text] of Object.entries({
    alone: json,
    'fenced and indented': `Here:\r\n\`\`\`json\r\n${JSON.stringify(answer, null, 2)}\r\n\`\`\`\r\nDone.`,
    'after a first draft': `{"changes": []} On second thought: ${json}`,
    'before other braces': `${json}\nSee {"note": 1} and function f() {}`,
    'in a sentence that goes on': `In short, ${json}, as asked.`,
    'inside a wrapper': `{"result": ${json}}`,
  })) {
    it(`finds the object ${form}`, () => assert.deepEqual(objectIn(text, 'changes', 'a'), answer));
  }

  it('finds an object with a long list', () => {
    const changes = Array.from({ length: 150 }, (_, task) => ({ task }));
    assert.deepEqual(objectIn(JSON.stringify({ changes }, null, 2), 'changes', 'a'), { changes });
  });

  it('says how an answer without one ended', () => {
    assert.throws(() => objectIn('Sorry.\n{"changes": [', 'changes', 'codex'), {
      message:
        'The answer from codex cannot be used: it holds no JSON object with "changes". It ended: Sorry. {"changes": [',
    });
    assert.throws(() => objectIn(' \n', 'changes', 'codex'), /it is empty\.$/);
  });

  it('makes any text one plain line of bounded length', () => {
    assert.equal(lineOf('\u001b[31mred\u001b[0m\r\n\tand\u202e plain '), 'red and plain');
    assert.deepEqual([lineOf(3), lineOf({}), lineOf(null)], ['3', '', '']);
    assert.equal(lineOf('x'.repeat(999)), `${'x'.repeat(400)}…`);
  });

  it('takes one value for a list, and says when it cuts one', () => {
    const rejected = [];
    assert.deepEqual([itemsOf('a', rejected), itemsOf(null, rejected), rejected], [['a'], [], []]);
    assert.equal(itemsOf(Array(201).fill(1), rejected).length, 200);
    assert.deepEqual(rejected, ['A list was cut after 200 items.']);
  });
});
