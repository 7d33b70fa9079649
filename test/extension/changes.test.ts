import assert from 'node:assert/strict';
import { changeDetector } from '../../src/extension/changes';

describe('a change detector', () => {
  it('reports the first value, and then each one whose content differs from the last', () => {
    const values = [null, null, [{ text: 'a' }], [{ text: 'a' }], [{ text: 'b' }], [{ text: 'a' }]];
    assert.deepEqual(values.map(changeDetector()), [true, false, true, false, true, true]);
  });
});
