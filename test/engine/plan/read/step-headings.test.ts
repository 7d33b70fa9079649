import assert from 'node:assert/strict';
import { idsOf, lines } from './reading';

describe('a phase with lettered parts', () => {
  it('is one task if it opens with text of its own', () => {
    const text = lines('## Part 1: P', 'One form.', '### 1a. A', '### 1b. B', '## Part 2: C');
    assert.deepEqual(idsOf(text), ['1', '2']);
  });
});
