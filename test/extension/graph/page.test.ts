import assert from 'node:assert/strict';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { analyzePlan } from '../../../src/engine/plan/analyze';
import { defaultConfig } from '../../../src/engine/plan/config/parse-config';
import { parsePlan } from '../../../src/engine/plan/parse';
import { drawingOf } from '../../../src/extension/graph/drawing';
import { corpusPlans, describeCorpus } from '../../support/corpus';
import { chromiumPath, projectRoot } from '../../vscode/harness/programs';

const task = (id, needs = 'none', name = `Part ${id}`) =>
  `### Task ${id}: ${name}\n\n**Files:**\n- Create: \`src/${id}.ts\`\n\n**depends_on:** ${needs}\n\n`;
const DIAMOND =
  task(1) + task(2) + task(3, 'Task 1, Task 2') + task(4, 'Task 3') + task(5, 'Task 1');

describe('the graph page, in a browser', () => {
  let browser, page, errors;

  before(async () => (browser = await chromium.launch({ executablePath: chromiumPath() })));
  after(() => browser?.close());

  beforeEach(async () => {
    page = await browser.newPage({ viewport: { width: 700, height: 800 } });
    errors = [];
    page.on('pageerror', (error) => errors.push(error));
    await page.addScriptTag({
      content: `sent = []; acquireVsCodeApi = () => ({ postMessage: (m) => sent.push(m), setState() {} })`,
    });
    await page.addStyleTag({ path: join(projectRoot, 'dist/graph-page.css') });
    await page.addScriptTag({ path: join(projectRoot, 'dist/graph-page.js') });
  });

  afterEach(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });

  async function show(text) {
    const { graph } = analyzePlan(parsePlan(text), { config: defaultConfig() });
    const data = { title: 'Plan', summary: '', errors: [], drawing: drawingOf(graph), run: null };
    await page.evaluate((data) => dispatchEvent(new MessageEvent('message', { data })), data);
    return graph;
  }

  const focused = () => page.locator(':focus b').textContent();

  /** Every task is there once, inside the frame, clear of the others and below all that it needs. */
  async function assertSound({ tasks }, name = 'the plan') {
    const boxes = await page.locator('.task').evaluateAll((cards) =>
      cards.map((card) => ({
        id: card.firstChild.firstChild.textContent,
        ...card.getBoundingClientRect().toJSON(),
      })),
    );
    const scrolled = await page.locator('.frame').evaluate((frame) => frame.scrollLeft);
    const ids = (items) => items.map(({ id }) => id).sort();
    assert.deepEqual(ids(boxes), ids(tasks), name);
    const boxOf = new Map(boxes.map((box) => [box.id, box]));
    for (const { id, needs } of tasks) {
      const a = boxOf.get(id);
      const covers = (b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      assert.deepEqual(ids(boxes.filter(covers)), [id], name);
      assert.ok(a.left + scrolled >= 0, `${name}: ${id} is cut off`);
      for (const need of needs) assert.ok(boxOf.get(need.id).bottom <= a.top, `${name}: ${id}`);
    }
  }

  it('labels only the edges that nobody declared, and marks the critical path', async () => {
    await assertSound(await show(DIAMOND));
    assert.deepEqual(await page.locator('.edge text').allTextContents(), []);
    assert.deepEqual(await page.locator('.task.critical b').allTextContents(), ['1', '3', '4']);
    assert.equal(await page.locator('.edge.critical').count(), 2);
    await show(DIAMOND + task(6).replace('Create: `src/6', 'Modify: `src/4'));
    assert.deepEqual(await page.locator('.edge text').allTextContents(), ['creates its file']);
  });

  it('is one tab stop, with arrow keys inside and Enter to go to a task', async () => {
    await show(task(1) + task(2, 'Task 1') + task(3, 'Task 2'));
    await page.keyboard.press('Tab');
    const visited = [await focused()];
    for (const key of ['ArrowDown', 'ArrowRight', 'ArrowDown', 'ArrowUp', 'Home', 'End']) {
      await page.keyboard.press(key);
      visited.push(await focused());
    }
    assert.deepEqual(visited, ['1', '2', '3', '3', '2', '1', '3']);
    assert.equal(await page.locator('.task[tabindex="0"]').count(), 1);
    assert.match(await page.locator(':focus').getAttribute('aria-description'), /Waits for 2\.$/);
    await page.keyboard.press('Enter');
    assert.deepEqual(await page.evaluate('sent.at(-1)'), { do: 'go-to-task', id: '3' });
  });

  it('keeps the focus on a task when the graph changes', async () => {
    await show(DIAMOND);
    await page.getByRole('button', { name: '4 Part 4' }).focus();
    await show(DIAMOND + task(6, 'Task 4'));
    assert.equal(await focused(), '4');
  });

  it('draws workstreams whose ids mean something to JavaScript', async () => {
    const lanes = ['constructor', '__proto__'].map(
      (id, n) => `  - { id: ${id}, scope: [src/${n}/] }\n`,
    );
    const last = '  - { id: last, scope: [docs/], blocked_by: [constructor, __proto__] }\n';
    await assertSound(
      await show(`## Execution Mode\nmode: team\nworkstreams:\n${lanes.join('')}${last}`),
    );
    assert.equal(await page.getByRole('group', { name: 'Wave 1' }).locator('.lane').count(), 2);
    assert.equal(await page.locator('.edge').count(), 2);
  });

  it('wraps a graph that is too wide to read, and draws its lines when asked', async () => {
    await page.setViewportSize({ width: 480, height: 800 });
    await show(DIAMOND);
    const lines = page.getByRole('button', { name: 'Lines' });
    const overflows = () =>
      page.locator('.frame').evaluate((it) => it.scrollWidth > it.clientWidth);
    assert.equal(await lines.isVisible(), false);
    const tasks = Array.from({ length: 37 }, (_, n) =>
      task(n + 1, n < 7 ? 'none' : `Task ${n - 6}`),
    );
    await assertSound(await show(tasks.join('')));
    assert.equal(await overflows(), false);
    const card = page.getByRole('button', { name: '37 Part 37' });
    assert.ok((await card.boundingBox()).width >= 140);
    assert.match(await card.innerText(), /after 30/);
    await lines.click();
    assert.deepEqual([await overflows(), await page.locator('.edge').count()], [true, 30]);
  });

  it('leaves implied edges out of a crowded graph, and says so', async () => {
    await show(task(1) + [2, 3, 4, 5, 6, 7].map((id) => task(id, `Tasks 1-${id - 1}`)).join(''));
    assert.equal(await page.locator('.edge').count(), 6);
    assert.match(
      await page.locator('figcaption').textContent(),
      /Indirect dependencies are not drawn/,
    );
  });

  it('shows 600 tasks in tiers, and brings out the neighbours of the one in focus', async () => {
    const tasks = Array.from({ length: 600 }, (_, n) =>
      task(n + 1, n < 40 ? 'none' : `Task ${n - 39}`),
    );
    await assertSound(await show(tasks.join('')));
    await page.getByRole('button', { name: '50 Part 50', exact: true }).focus();
    assert.deepEqual(await page.locator('.task.related b').allTextContents(), ['10', '50', '90']);
  });

  describeCorpus('on real plans', () => {
    it('draws each one soundly', async () => {
      for (const { name, text } of corpusPlans('plans', 'speckit', 'kiro')) {
        await assertSound(await show(text), name);
      }
    });
  });
});
