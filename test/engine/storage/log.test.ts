import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLog, readLog } from '../../../src/engine/run/storage/log';
import { scratchFolder } from '../../support/repo';

const EVENTS = [
  { seq: 1, event: 'run.started', spec: { tasks: [{ id: '1' }] } },
  { seq: 2, event: 'task.failed', error_message: 'línea\nrota 🧵 }' },
  { seq: 3, event: 'task.merged' },
];
const [FIRST, SECOND, THIRD] = EVENTS.map((event) => JSON.stringify(event));

function append(file, ...events) {
  const log = openLog(file);
  for (const event of events) log.append(event);
  log.close();
}

describe('the event log', () => {
  let file;
  beforeEach(() => (file = join(scratchFolder(), 'events.ndjson')));

  it('is empty until it is written, then holds one event a line', () => {
    assert.deepEqual(readLog(file), []);
    append(file, ...EVENTS);
    assert.equal(readFileSync(file, 'utf8'), `${FIRST}\n${SECOND}\n${THIRD}\n`);
  });

  it('opens and takes more events when cut at any byte', () => {
    append(file, ...EVENTS);
    const bytes = readFileSync(file);
    const ends = [...bytes.keys()].filter((at) => bytes[at] === 0x0a);
    for (let cut = 0; cut <= bytes.length; cut++) {
      writeFileSync(file, bytes.subarray(0, cut));
      const whole = EVENTS.filter((_, index) => ends[index] <= cut);
      assert.deepEqual(readLog(file), whole, `cut at ${cut}`);
      append(file, { seq: 4 }, { seq: 5 });
      assert.deepEqual(readLog(file), [...whole, { seq: 4 }, { seq: 5 }], `cut at ${cut}`);
    }
  });

  it('drops a last line that a power cut filled with zeros', () => {
    writeFileSync(file, `${FIRST}\n\0\0\0\0rted"}\n`);
    append(file, EVENTS[1]);
    assert.equal(readFileSync(file, 'utf8'), `${FIRST}\n${SECOND}\n`);
  });

  it('reads the same after an editor saved it with a BOM, CRLF and blank lines', () => {
    writeFileSync(file, `\uFEFF${FIRST}\r\n\r\n${SECOND}\r\n${THIRD}`);
    assert.deepEqual(readLog(file), EVENTS);
  });

  for (const damage of ['{"seq":', '42', 'null']) {
    it(`names a middle line that reads ${damage}, and cuts nothing`, () => {
      const text = `${FIRST}\n${damage}\n${THIRD}\n`;
      writeFileSync(file, text);
      assert.throws(() => readLog(file), /events\.ndjson:2: the event log is damaged/);
      assert.throws(() => openLog(file), /events\.ndjson:2:/);
      assert.equal(readFileSync(file, 'utf8'), text);
    });
  }

  it('keeps no part of an event that did not fit (POSIX)', function () {
    if (process.platform === 'win32') this.skip();
    const script = `
      process.on('SIGXFSZ', () => {});
      const log = require('./src/engine/run/storage/log').openLog(process.argv[1]);
      log.append({ seq: 1 });
      try { log.append({ big: 'x'.repeat(4e6) }); } catch (error) { console.log(error.code); }
      log.append({ seq: 2 });`;
    const node = [process.execPath, '--import=tsx', '-e', script, file];
    const printed = execFileSync('sh', ['-c', 'ulimit -f 2048 && exec "$@"', 'sh', ...node]);
    assert.equal(String(printed), 'EFBIG\n');
    assert.equal(readFileSync(file, 'utf8'), '{"seq":1}\n{"seq":2}\n');
  });
});
