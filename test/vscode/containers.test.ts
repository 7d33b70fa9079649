import assert from 'node:assert/strict';
import { describeOn, IMAGE, openHost } from '../runners/hosts';
import { HOLD, projectOn } from '../runners/support';
import { openGate } from './harness/pages';
import { approve, BRANCH, planOf } from './harness/plans';
import { describeInEditor } from './harness/suite';

describeOn('kubernetes', 'a run on a cluster', () => {
  // The editor's server starts after the hook below, and so knows only the tests' cluster.
  const env = {};
  let host;
  before(async () => Object.assign(env, (host = await openHost('kubernetes')).env));
  after(() => host?.close());

  describeInEditor(
    'in the editor',
    (open) => {
      it("is said so at the gate, shows a task's node, and opens a terminal in its container", async () => {
        const repo = projectOn(host, planOf([{ name: 'Brew', script: HOLD }]));
        const window = await open(repo.root);
        await window.openFile('plan.md');
        const gate = await openGate(window);
        await gate.getByRole('status').getByText('runs on kubernetes').waitFor();
        await gate.getByText(`each task in a Job of ${IMAGE}, in context tests`).waitFor();
        await gate.getByText('What gets in: the repository').waitFor();
        await approve(window);

        await window.row(/^Task 1: Brew, running.*holding/).waitFor();
        const node = await host.kubectl('get', 'pods', '-o', 'jsonpath={.items[0].spec.nodeName}');
        await window.row(new RegExp(`^Task 1: Brew, running.* on ${node}`)).waitFor();
        await window.rowAction(/^Task 1/, 'Open Terminal in Container');
        await window.page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
        await window.page.locator('.xterm-rows', { hasText: /[#$]\s*$/ }).waitFor();
        await window.page.keyboard.type('echo inside > 1.txt; touch /tmp/go\n');
        await window.row(/^Shop, finished/).waitFor();
        assert.equal(repo.git('show', `${BRANCH}:1.txt`), 'inside');
      });
    },
    { env },
  );
});
