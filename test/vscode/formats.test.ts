import assert from 'node:assert/strict';
import { applyEdits } from '../../src/engine/base/text';
import { addDependency } from '../../src/engine/plan/graph/edits';
import { parsePlan } from '../../src/engine/plan/parse';
import { SAMPLES } from '../engine/plan/formats';
import { describeCorpus, readCorpus } from '../support/corpus';
import { scratchRepo } from '../support/repo';
import { describeInEditor } from './harness/suite';

const LISTS = {
  'Spec Kit': 'speckit/jeongsk+obsidian-note-sage/001-mcp-server-tasks.md',
  Kiro: 'kiro/108yen+task-orchestrator-mcp/task-management-mcp-server-tasks.md',
};

describeInEditor('a plan of each format', (open) => {
  it('gets diagnostics and a run button, and a loose one once the user treats it as a plan', async () => {
    // Each depends on a task that it does not have.
    const faulty = SAMPLES.map(({ path, text, ids }) => [
      path,
      applyEdits(text, addDependency(parsePlan(text), ids[2], '77')),
    ]);
    const notes = '# Notes\n\n- [ ] Parse in src/io.ts\n- [ ] Print in src/io.ts\n';
    const window = await open(
      scratchRepo({ ...Object.fromEntries(faulty), 'notes.md': notes }).root,
    );
    const squiggles = window.page.locator('.editor-instance [class*="squiggly-"]');
    for (const { path } of SAMPLES) {
      await window.openFile(path);
      await window.titleButton('Run Plan Concurrently').waitFor();
      await window.page.locator('.editor-instance .squiggly-error').first().waitFor();
      await window.command('View: Close All Editors');
    }
    await window.openFile('notes.md');
    assert.equal(await squiggles.count(), 0);
    await window.command('Planloom: Show Graph');
    await squiggles.first().waitFor();
  });
});

describeCorpus("other tools' task lists", () => {
  describeInEditor('in the editor', (open) => {
    for (const [tool, name] of Object.entries(LISTS)) {
      it(`a ${tool} file gets diagnostics and a run button`, async () => {
        const window = await open(scratchRepo({ 'tasks.md': readCorpus(name) }).root);
        await window.openFile('tasks.md');
        await window.titleButton('Run Plan Concurrently').waitFor();
        await window.command('View: Focus Problems');
        await window.page.locator('.markers-panel').getByText('file-overlap').first().waitFor();
      });
    }
  });
});
