import assert from 'node:assert/strict';
import { version } from '../../package.json';
import { planloom } from '../support/cli';
import { scratchFolder } from '../support/repo';
import { assertExit } from './support';

describe('planloom usage', () => {
  const cli = (...args) => planloom(args, { cwd: scratchFolder() });

  it('prints its version and its help', async () => {
    assert.equal((await cli('--version')).stdout, `${version}\n`);
    const help = await cli('run', 'resume', '--help');
    assertExit(help, 0);
    assert.match(help.stdout, /--confirm-interrupted-tasks/);
  });

  it('describes the config and the fallback rule, from the schema', async () => {
    for (const topic of ['config', 'concurrency']) {
      const help = await cli('help', topic);
      assertExit(help, 0);
      assert.match(
        help.stdout,
        /maxParallelSubagents: \(1 to 8, default 3\)[^]*perSubagentUSD[^]*no depends_on/,
      );
    }
  });

  for (const [args, message] of [
    [[], /Usage: planloom/],
    [['chek'], /Did you mean check/],
    [['check'], /missing required argument 'plan'/],
    [['run'], /missing required argument 'plan'/],
    [['run', 'a.md', 'b.md'], /too many arguments/],
    [['run', 'a.md', '--max-parallel', '0'], /whole number/],
    [['run', 'resume', '--agent', 'shell'], /unknown option '--agent'/],
    [['run', 'resume', '--keep-partial'], /needs --confirm-interrupted-tasks/],
    [['runs', 'cleanup'], /--force-unlock/],
    [['lsp'], /--stdio/],
  ]) {
    it(`exits 2 on "planloom ${args.join(' ')}"`, async () => {
      const result = await cli(...args);
      assertExit(result, 2);
      assert.match(result.stderr, message);
      assert.equal(result.stdout, '');
    });
  }
});
