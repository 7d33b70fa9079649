import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import { scratchFolder } from '../support/repo';
import { planOf, planRepo } from './harness/plans';
import { describeInEditor } from './harness/suite';

// The editor's `git` is the real one, behind a script that leaves a mark.
const bin = scratchFolder('bin');
const gitRan = join(bin, 'git-ran');
const git = `#!/bin/sh\necho "$@" >> '${gitRan}'\nexec '${which.sync('git')}' "$@"\n`;
writeFileSync(join(bin, 'git'), git, { mode: 0o755 });

describeInEditor(
  'an untrusted workspace',
  (open) => {
    it('gets diagnostics, and executes nothing until it is trusted', async () => {
      const broken = planOf([{ name: 'Brew', script: 'true', needs: 'Task 9' }]);
      const repo = planRepo([{ name: 'Brew', script: 'touch 1.txt' }], { 'broken.md': broken });
      await repo.startInTerminal().finished;
      const window = await open(repo.root, { settings: { 'git.enabled': false } });
      await window.statusItem('Restricted Mode').waitFor();
      await window.openFile('broken.md');
      await window.page.locator('.squiggly-error').first().waitFor();

      await window.openFile('plan.md');
      await window.showRuns();
      await window.page.getByText('nothing runs until you trust this workspace').waitFor();
      await window.command('Planloom: Refresh Runs');
      for (const title of [
        'Run Plan Concurrently',
        'Resume Run',
        'Check What a Run Needs',
        'Set Up This Repository',
        'Try a Sample Run',
      ]) {
        await window.command(`Planloom: ${title}`);
        await window.notification('Planloom runs nothing until you trust').waitFor();
        await window.command('Notifications: Clear All Notifications');
      }
      assert.ok(!existsSync(gitRan));

      await window.page.getByRole('button', { name: 'Manage Workspace Trust' }).click();
      await window.page
        .getByRole('button', { name: /^Trust\b/ })
        .first()
        .click();
      await window.row(/^Shop, finished/).waitFor();
      assert.ok(existsSync(gitRan));
    });
  },
  { asksForTrust: true, env: { PATH: bin + delimiter + process.env.PATH } },
);
