import assert from 'node:assert/strict';
import { join } from 'node:path';
import { countDroppedEdits } from '../../../../src/engine/run/conflicts/dropped-edits';
import { scratchFolder, writeFiles } from '../../../support/repo';

/** Each version is given as its lines, one letter a line. */
function dropped(versions, outputEnding = '\n') {
  const folder = scratchFolder('sides é');
  const file = {};
  for (const [side, letters] of Object.entries(versions)) {
    file[side] = letters === null ? null : join(folder, side);
    const ending = side === 'output' ? outputEnding : '\n';
    if (letters !== null) writeFiles(folder, { [side]: letters.replace(/./g, `$&${ending}`) });
  }
  return countDroppedEdits(file);
}

describe('edits that a resolution would drop', () => {
  const one = { base: 'abc', landed: 'aXc', task: 'aYc' };
  const two = { base: 'abcdefg', landed: 'aXcdeXg', task: 'aYcdeYg' };
  const insertions = { base: 'ab', landed: 'aXb', task: 'aYb' };
  const added = { base: null, landed: 'X', task: 'Y' };

  for (const [title, sides, output, expected] of [
    ['both sides taken', one, 'aXYc', 0],
    ['one side taken', one, 'aYc', 0],
    ['new text written', one, 'aZc', 0],
    ['the line deleted', one, 'ac', 0],
    ['the base left', one, 'abc', 1],
    ['one of two conflicts left', two, 'aXYcdefg', 1],
    ['both of two left', two, 'abcdefg', 2],
    ['two insertions left out', insertions, 'ab', 1],
    ['two insertions taken', insertions, 'aXYb', 0],
    ['a file that both added left empty', added, '', 1],
    ['a file that both added merged', added, 'XY', 0],
    ['a conflict left, a clean edit kept', { ...two, task: 'aYcdefg' }, 'abcdeXg', 1],
  ]) {
    it(`${title}: ${expected}`, async () =>
      assert.equal(await dropped({ ...sides, output }), expected));
  }

  it('is not fooled by a checkout with CRLF', async () => {
    assert.equal(await dropped({ ...one, output: 'abc' }, '\r\n'), 1);
  });

  it('fails rather than passes when the output cannot be read', async () => {
    const output = join(scratchFolder(), 'gone');
    await assert.rejects(
      countDroppedEdits({ base: null, landed: __filename, task: __filename, output }),
      /gone/,
    );
  });
});
