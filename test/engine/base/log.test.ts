import assert from 'node:assert/strict';
import { debug, logFailure, setLogSink } from '../../../src/engine/base/log';
import { Secrets } from '../../../src/engine/run/context/secrets';
import { scratchRepo } from '../../support/repo';

describe('the diagnostic log', () => {
  let lines;
  const listen = (env = {}) => setLogSink((line) => lines.push(line), env);
  beforeEach(() => (lines = []));
  afterEach(() => setLogSink(undefined, {}));

  it('gives a background failure with its stack and its cause', async () => {
    listen();
    const error = new Error('outer', { cause: new Error('inner') });
    await Promise.reject(error).catch(logFailure('Saving'));
    assert.match(lines[0], /^Saving failed: Error: outer\n +at [^]*\nCaused by Error: inner\n/);
  });

  it("hides the environment's secrets, those of a .env file, and a URL's password", () => {
    listen({ SOME_API_KEY: 'made-up-key-1', EDITOR: 'some-editor' });
    new Secrets().learn(scratchRepo({ '.env': 'DB=made-up-key-1-longer\n' }).path('.env'));
    debug('some-editor made-up-key-1 made-up-key-1-longer', 'https://me:p@ss@example.invalid/a');
    assert.deepEqual(lines, ['some-editor [hidden] [hidden]: https://[hidden]@example.invalid/a']);
  });
});
