import assert from 'node:assert/strict';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { chromiumPath, projectRoot } from '../../vscode/harness/programs';

const CARD = {
  ...{ run: 'r', task: '1', title: 'Task 1', why: 'has a question', message: 'Which tea?' },
  ...{ steps: '', remarks: [], reply: 'Your answer', actions: [], sending: false },
};

describe('the "Needs You" page, in a browser', () => {
  let browser;

  before(async () => (browser = await chromium.launch({ executablePath: chromiumPath() })));
  after(() => browser?.close());

  it('keeps the text and the cursor when a card changes, until the reply has been sent', async () => {
    const page = await browser.newPage();
    await page.addScriptTag({
      content: 'acquireVsCodeApi = () => ({ postMessage() {}, setState() {} })',
    });
    await page.addScriptTag({ path: join(projectRoot, 'dist/waiting-page.js') });
    // The host has not heard of any keystroke yet, so its drafts are empty.
    const show = (change) =>
      page.evaluate((data) => dispatchEvent(new MessageEvent('message', { data })), {
        cards: [{ ...CARD, ...change }],
        drafts: {},
        focus: null,
      });
    const box = page.locator('textarea');

    await show({});
    await box.fill('olong');
    await box.press('Home');
    await show({ actions: [{ label: 'Accept', command: 'planloom.acceptTask' }] });
    await page.keyboard.type('o');
    assert.equal(await box.inputValue(), 'oolong');

    await show({ sending: true });
    await show({ message: 'How strong?' });
    assert.equal(await box.inputValue(), '');
  });
});
