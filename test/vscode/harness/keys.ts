import { until } from '../../support/until';

const isFocused = (locator) =>
  locator.evaluate(
    (element) =>
      document.hasFocus() &&
      (element === document.activeElement ||
        element.id === document.activeElement?.getAttribute('aria-activedescendant')),
  );

/** The window as someone with no mouse has it. */
export function keysOf(window) {
  const { keyboard } = window.page;
  const press = (key) => keyboard.press(key);

  async function enter(choice, patience?) {
    await choice.and(window.page.locator('.focused')).waitFor(patience);
    await press('Enter');
  }

  const command = (title) => window.quickOpen(`>${title}`, title, enter);

  /** Presses `key` until the focus is on `locator`. */
  async function reach(locator, key) {
    await locator.waitFor();
    await until(`the focus on ${locator}`, async () => {
      if (await isFocused(locator)) return true;
      await press(key);
    });
  }

  async function use(locator, key = 'Tab') {
    await reach(locator, key);
    await press('Enter');
  }

  async function reachRow(name) {
    await command('Planloom: Focus on Runs View');
    await window.page.locator('.sidebar .monaco-list:focus').waitFor();
    await press('Home');
    await reach(window.row(name), 'ArrowDown');
  }

  return {
    press,
    command,
    reach,
    use,
    async openFile(name) {
      await window.quickOpen(name, name, enter);
      await window.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
    },
    /** Presses a button of the modal dialog. */
    answer: (name) => use(window.dialog.getByRole('button', { name, exact: true })),
    /** Takes a row of the open list of choices. */
    async choose(text) {
      await window.choice(text).waitFor();
      await keyboard.type(text);
      await enter(window.choice(text));
    },
    async openRow(name) {
      await reachRow(name);
      await press('Enter');
    },
    /** Picks from a row's context menu. */
    async rowAction(name, action) {
      await reachRow(name);
      await press('Shift+F10');
      await use(window.page.getByRole('menuitem', { name: action }), 'ArrowDown');
    },
  };
}
