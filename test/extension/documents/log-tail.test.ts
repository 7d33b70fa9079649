import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOG_LIMIT_BYTES, readLogTail } from '../../../src/extension/documents/log-tail';
import { scratchFolder } from '../../support/repo';

function tailOf(content) {
  const file = join(scratchFolder(), 'log');
  writeFileSync(file, content);
  return readLogTail(file);
}

describe('the end of a log', () => {
  it('is all of a short log, without colours or NULs', async () => {
    assert.equal(await tailOf('\x1b[31mré\0d\x1b[0m\n'), 'réd\n');
  });

  it('is empty for an empty log', async () => assert.equal(await tailOf(''), ''));

  it('starts at a whole line, below a notice', async () => {
    const [notice, ...lines] = (await tailOf('éléphant\n'.repeat(100_000) + 'end')).split('\n');
    assert.match(notice, /Only the end/);
    assert.deepEqual(new Set(lines), new Set(['éléphant', 'end']));
    assert.ok(Buffer.byteLength(lines.join('\n')) <= LOG_LIMIT_BYTES);
  });

  it('keeps the end of one endless line', async () => {
    assert.match(await tailOf(`${'x'.repeat(2 * LOG_LIMIT_BYTES)}end\n`), /xend\n$/);
  });
});
