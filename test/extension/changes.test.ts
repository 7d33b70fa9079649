import assert from 'node:assert/strict';
import { setTimeout as nextTimer } from 'node:timers/promises';
import { changeDetector, Pacer } from '../../src/extension/changes';

describe('a change detector', () => {
  it('reports the first value, and then each one whose content differs from the last', () => {
    const values = [null, null, [{ text: 'a' }], [{ text: 'a' }], [{ text: 'b' }], [{ text: 'a' }]];
    assert.deepEqual(values.map(changeDetector()), [true, false, true, false, true, true]);
  });
});

describe('a pacer', () => {
  it('joins requests, starts no redraw until the last has ended, and loses no request', async () => {
    const redraws = [];
    const pacer = new Pacer(1, () => new Promise((end, fail) => redraws.push({ end, fail })));
    // Timers of one length fire in order, so after two of them any redraw that is due has begun.
    async function countAfter(action) {
      action();
      await nextTimer(1);
      await nextTimer(1);
      return redraws.length;
    }
    const request = () => pacer.request();
    assert.equal(await countAfter(() => [request(), request()]), 1);
    assert.equal(await countAfter(request), 1);
    assert.equal(await countAfter(() => redraws[0].fail(new Error('Disconnected'))), 2);
    assert.equal(await countAfter(() => redraws[1].end()), 2);
    assert.equal(await countAfter(request), 3);
    assert.equal(await countAfter(() => [request(), pacer.dispose(), redraws[2].end()]), 3);
  });
});
