import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { until } from '../../support/until';

/** On a busy machine, input that has arrived is acknowledged late. It must not be sent again. */
const SLOW_INPUT = { timeout: 90_000 };

async function clickOnce(row, patience) {
  await row.waitFor(patience);
  await row.click(SLOW_INPUT);
}

/** One VS Code window, used as a person would. Methods that return a locator wait for nothing. */
export class Workbench {
  constructor(
    readonly page: Page,
    private readonly profile: string,
  ) {}

  async ready() {
    await this.page.locator('.activitybar a[aria-label^="Explorer"]').waitFor();
    await this.page.locator('.statusbar-item[id="status.problems"]').waitFor();
  }

  /** Runs a command by its title in the palette, once it is offered. */
  command(title) {
    return this.quickOpen(`>${title}`, title);
  }

  async openFile(path) {
    const name = path.split('/').at(-1);
    await this.quickOpen(path, name);
    await this.page.locator(`.editor-instance .monaco-editor[data-uri$="${name}"]`).waitFor();
  }

  /** Puts the cursor at the end of a line of the active editor. */
  async goToLine(line) {
    await this.quickOpen(`:${line}`, `${line}`);
    await this.page.keyboard.press('End');
  }

  /** A row of the open quick pick. */
  choice(text) {
    return this.page
      .locator('.quick-input-list .monaco-list-row:visible', { hasText: text })
      .first();
  }

  async showRuns() {
    if (await this.page.getByRole('heading', { name: /^Planloom(: Runs)?$/i }).isVisible()) return;
    // The whole item is clicked, since a badge covers its link while a run is going on.
    await this.page.locator('.activitybar .action-item:has(a[aria-label^="Planloom"])').click();
  }

  async widenSideBar(width) {
    const { mouse } = this.page;
    const box = await this.page.locator('.part.sidebar').boundingBox();
    await mouse.move(box.x + box.width, 300);
    await mouse.down();
    await mouse.move(box.x + width, 300);
    await mouse.up();
  }

  /** A row of the side bar, by what a screen reader would say: `/^Task 1: .*landed/`. */
  row(name) {
    return this.page.locator('.sidebar').getByRole('treeitem', { name });
  }

  /** Picks from a row's context menu. */
  async rowAction(name, action) {
    const item = this.page.getByRole('menuitem', { name: action });
    await this.row(name).waitFor();
    await this.persist(`"${action}" in the menu of ${name}`, async (patience) => {
      await this.row(name).click({ button: 'right', ...patience });
      // A menu ignores clicks for a moment after it opens, but not keys.
      await item.hover(patience);
      await item.press('Enter', SLOW_INPUT);
    });
  }

  tab(name) {
    return this.page.locator('.tabs-container').getByRole('tab', { name });
  }

  /** Text in any visible editor. */
  editorText(text) {
    return this.page.locator('.editor-instance .view-lines').getByText(text).first();
  }

  lens(title) {
    return this.page.locator('.codelens-decoration a').getByText(title, { exact: true }).first();
  }

  /** Writes a comment on the line of the open diff that reads `line`, with the mouse. */
  async comment(line, text) {
    const side = this.page.locator('.editor.modified');
    const glyph = side.locator('.comment-range-glyph.line-hover').last();
    await this.persist('the + beside the line', async (patience) => {
      await side.locator('.view-lines').getByText(line, { exact: true }).hover(patience);
      await glyph.waitFor(patience);
    });
    await glyph.click();
    await this.page.locator('.review-widget .comment-form .monaco-editor.focused').waitFor();
    await this.page.keyboard.type(text);
    await this.page.keyboard.press('Control+Enter');
  }

  /** A comment beneath a line of the open diff. */
  draft(text) {
    return this.page.locator('.review-widget .review-comment', { hasText: text });
  }

  titleButton(name) {
    return this.page.locator('.editor-actions').getByRole('button', { name });
  }

  notification(text) {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  /** The labels of a notification's buttons that are too long to be shown whole. */
  async cutButtons(text) {
    const buttons = this.notification(text).locator('.monaco-button');
    await buttons.first().waitFor();
    return buttons.evaluateAll((all) =>
      all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent),
    );
  }

  statusItem(text) {
    return this.page.locator('.statusbar-item', { hasText: text });
  }

  get dialog() {
    return this.page.locator('.monaco-dialog-box');
  }

  /** Presses a button of the modal dialog. */
  answer(name) {
    return this.dialog.getByRole('button', { name, exact: true }).click();
  }

  /** A link above a conflict in the merge editor. */
  mergeAction(text, index = 0) {
    return this.page.locator('.merge-editor-conflict-actions a', { hasText: text }).nth(index);
  }

  /** The text that decorations add after lines, which only the style sheet holds. */
  decorations() {
    return this.page
      .locator('.view-line span[class*="ced-"]')
      .evaluateAll((spans) =>
        spans.map((span) => getComputedStyle(span, '::after').content).join(),
      );
  }

  /** The content of the visible webview. */
  get webview() {
    return this.page.frameLocator('iframe.webview.ready:visible').frameLocator('#active-frame');
  }

  /** VS Code backs unsaved text up after a pause. In a browser, a reload does not wait for that. */
  backedUp(text) {
    const options = { recursive: true, withFileTypes: true } as const;
    const holdsText = (entry) =>
      entry.isFile() && readFileSync(join(entry.parentPath, entry.name), 'utf8').includes(text);
    return until(`a backup of "${text}"`, () => {
      try {
        return readdirSync(join(this.profile, 'Backups'), options).some(holdsText);
      } catch (error) {
        if (error.code !== 'ENOENT') throw error;
      }
    });
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
    await this.ready();
  }

  /** Leaves the page first, which is what ends its extension host. */
  async close() {
    this.page.on('dialog', (dialog) => dialog.accept());
    await this.page.goto('about:blank');
    await this.page.close();
  }

  quickOpen(query, text, choose = clickOnce) {
    return this.persist(`"${text}" in the palette`, async (patience) => {
      await this.page.keyboard.press('F1');
      await this.page.locator('.quick-input-box input').fill(query, patience);
      await choose(this.choice(text), patience);
    });
  }

  /** Starts over until it works: menus and lists are fixed when they open, and can lose the focus. */
  private async persist(what, attempt) {
    let timeout = 4000;
    await until(what, async () => {
      try {
        await attempt({ timeout });
        return true;
      } catch (error) {
        if (error.name !== 'TimeoutError') throw error;
        await this.page.keyboard.press('Escape');
        // On a busy machine, a fixed limit could cut every attempt short.
        timeout *= 1.5;
      }
    });
  }
}
