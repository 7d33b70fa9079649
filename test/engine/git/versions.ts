// Runs the tests of git's behaviour again, in a process whose git is another version.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { gitFromConda } from '../../support/programs';
import { scratchFolder } from '../../support/repo';

const FILES = [
  ...['stage-all', 'transplant'].map((name) => `test/engine/git/${name}.test.ts`),
  ...['on-disk', 'intrusions', 'any-agent', 'hooks'].map(
    (name) => `test/engine/run/repositories/${name}.test.ts`,
  ),
];
/** These wait on a clock or need SSH signing, which came with git 2.34. */
const LEFT_OUT = 'gpgSign|one that hangs';
const AT_LEAST = 60;

export function describeOnGit(version: string, refFormat: 'files' | 'reftable') {
  describe(`on git ${version}, with refs in ${refFormat},`, () => {
    it("the tests of git's behaviour pass", function () {
      const bin = gitFromConda(version);
      if (!bin) {
        this.test.title += ' (needs micromamba, and a build of that version for this platform)';
        this.skip();
      }
      this.timeout(0);
      const env = {
        ...process.env,
        PATH: bin + delimiter + process.env.PATH,
        GIT_DEFAULT_REF_FORMAT: refFormat,
        PLANLOOM_AGENT_SEEDS: '2',
      };
      const cwd = scratchFolder();
      const script = 'git --version; git init -q; git config extensions.refStorage || echo files';
      const probe = execFileSync('sh', ['-c', script], { cwd, env, stdio: 'pipe' });
      assert.equal(String(probe), `git version ${version}\n${refFormat}\n`);

      const output = join(cwd, 'results.json');
      const options = ['-R', 'json', '-O', `output=${output}`, '--grep', LEFT_OUT, '--invert'];
      const mocha = require.resolve('mocha/bin/mocha.js');
      spawnSync(process.execPath, [mocha, ...options, ...FILES], { env, stdio: ['ignore', 1, 2] });
      const { passes, failures } = JSON.parse(readFileSync(output, 'utf8'));
      assert.deepEqual(
        failures.map(({ fullTitle, err }) => `${fullTitle}: ${err.message}`),
        [],
      );
      assert.ok(passes.length >= AT_LEAST, `Only ${passes.length} tests ran.`);
    });
  });
}
