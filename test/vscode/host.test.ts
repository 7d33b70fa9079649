import Mocha from 'mocha';
import assert from 'node:assert/strict';
import { scratchRepo } from '../support/repo';
import { runHostSuite } from './harness/host';

describe('in the extension host', function () {
  this.timeout(600_000).slow(120_000);
  const inside = describe('each test', () => {});

  // Each result becomes a test here, so that it is listed and counted with all the others.
  it('starts VS Code and runs a suite inside it', async () => {
    const repo = scratchRepo({
      'README.md': '# Shop\n\n## Install\n\n1. Clone it.\n2. Run `npm start`.\n',
      'guardrail.config.yaml': 'configVersion: 1\nplanloom:\n  agent: shell\n',
    });
    const results = await runHostSuite(repo.root);
    assert.notEqual(results.length, 0);
    for (const { title, skipped, failure } of results) {
      inside.addTest(
        new Mocha.Test(title, skipped ? undefined : () => assert.ok(!failure, failure)),
      );
    }
  });
});
