import assert from 'node:assert/strict';
import { clip, paragraph, table } from '../../src/cli/output/terminal';

const texts = (lines) => lines.map((parts) => parts.join(''));

describe("the command line's layout", () => {
  it('aligns columns by the cells that text takes in a terminal', () => {
    const rows = ['修复', 'cafe\u0301', '🚀ok', 'a'].map((name) => [name, '|']);
    assert.deepEqual(texts(table(rows)), ['修复  |', 'cafe\u0301  |', '🚀ok  |', 'a     |']);
  });

  it('wraps at spaces only, and never in a pipe', () => {
    const text = 'one two a/very/long/path  end';
    assert.deepEqual(texts(paragraph(['- '], text, 9)), [
      '- one two',
      '  a/very/long/path',
      '   end',
    ]);
    assert.deepEqual(texts(paragraph(['- '], text, Infinity)), [`- ${text}`]);
  });

  it('cuts a line to one row', () => {
    assert.deepEqual(texts([clip(['ab\n', '修复错误', 'c'], 8), clip('fits', 8)]), [
      'ab 修复…',
      'fits',
    ]);
  });
});
