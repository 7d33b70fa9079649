import { describeCorpus, readCorpus } from '../support/corpus';
import { scratchRepo } from '../support/repo';
import { describeInEditor } from './harness/suite';

const LISTS = {
  'Spec Kit': 'speckit/jeongsk+obsidian-note-sage/001-mcp-server-tasks.md',
  Kiro: 'kiro/108yen+task-orchestrator-mcp/task-management-mcp-server-tasks.md',
};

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
