import assert from 'node:assert/strict';
import { placeOf } from '../../src/extension/comments/draft';

describe("a draft comment's place", () => {
  const draft = { line: 3, quote: '}' };

  it('is the nearest line that still reads the same', () => {
    assert.equal(placeOf(draft, ['}', 'a', '}', '}']), 2);
    assert.equal(placeOf(draft, ['}', 'a', 'new', '}', 'b', '}']), 3);
  });

  it('is its old line, or the last, when that text is gone', () => {
    assert.equal(placeOf(draft, ['a', 'b', 'c', 'd']), 2);
    assert.equal(placeOf(draft, ['a']), 0);
  });
});
