import assert from 'node:assert/strict';
import { buttonOn, openGate, pageOf } from './harness/pages';
import { gate } from './harness/plans';
import { describeInEditor } from './harness/suite';
import { lineOf, repoWithPlan, shellTask } from './harness/written-plans';

const planWith = (before = '') =>
  '# Greetings\n\n' +
  shellTask(1, 'English', 'en.txt', { needs: 'none' }) +
  shellTask(2, 'French', 'fr.txt', { needs: 'none', before }) +
  shellTask(3, 'Index', 'index.txt', { needs: 'Task 2' });

describeInEditor('the graph view', (open) => {
  async function openGraph(plan) {
    const window = await open(repoWithPlan(plan).root);
    await window.openFile('plan.md');
    await window.titleButton(/Show Graph/).click();
    return { window, graph: await pageOf(window, 'graph') };
  }

  it('follows the text as it is typed, goes to a task, and outlasts a reload', async () => {
    const plan = planWith();
    const { window, graph } = await openGraph(plan);
    const { keyboard } = window.page;
    assert.deepEqual(await graph.locator('.task.critical b').allTextContents(), ['2', '3']);

    await buttonOn(graph, '2 French').click();
    await window.statusItem(`Ln ${lineOf(plan, 'French')},`).waitFor();
    await window.goToLine(lineOf(plan, 'French') + 5);
    for (let left = 'none'.length; left > 0; left--) await keyboard.press('Backspace');
    await keyboard.type('Task 3');
    await graph.locator('.notice.error', { hasText: /cycle/i }).waitFor();
    for (const key of ['Backspace', '1']) await keyboard.press(key);
    await graph
      .locator('.edge.critical[data-from="1"][data-to="2"]')
      .waitFor({ state: 'attached' });
    assert.deepEqual(await graph.locator('.task.critical b').allTextContents(), ['1', '2', '3']);
    assert.equal(await graph.locator('.notice.error').count(), 0);

    await buttonOn(graph, '2 French').focus();
    for (const key of ['ArrowDown', 'Enter']) await keyboard.press(key);
    await window.statusItem(`Ln ${lineOf(plan, 'Index')},`).waitFor();

    await window.command('File: Save');
    await window.reload();
    await buttonOn(await pageOf(window, 'graph'), '3 Index').waitFor();
  });

  it('shows a run as it goes, with a timeline, then the text again', async () => {
    const held = gate();
    const plan = planWith(`${held.wait}\n`);
    const { window, graph } = await openGraph(plan);
    await buttonOn(await openGate(window), 'Approve and run').click();
    for (const state of ['1 English landed', '2 French running', '3 Index pending']) {
      await buttonOn(graph, state).waitFor();
    }
    const bars = graph.getByRole('region', { name: 'Timeline' }).locator('.bar:visible');
    assert.equal(await bars.count(), 2);

    held.open();
    await graph.getByRole('status').getByText('Finished · 3/3 tasks done').waitFor();
    const barOf = (name) => bars.and(graph.getByTitle(name).locator('.bar')).boundingBox();
    const [second, third] = [await barOf('French'), await barOf('Index')];
    assert.ok(second.x + second.width <= third.x + 2, 'Task 3 starts after Task 2 ends');

    await buttonOn(graph, '1 English landed').click();
    await window.statusItem(`Ln ${lineOf(plan, 'English')},`).waitFor();
    await window.page.keyboard.press('End');
    await window.page.keyboard.type(' words');
    await buttonOn(graph, '1 English words').waitFor();
    await buttonOn(graph, 'Run').click();
    await buttonOn(graph, '1 English landed').waitFor();
  });
});
