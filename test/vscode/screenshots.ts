// Regenerates docs/images from scenes/. Name scenes to take only those. With `--themes`, every
// step of a scene goes to .cache/screenshots instead, in each kind of theme, for a look by eye.
import { readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { parseArgs } from 'node:util';
import { startCodeServer } from './harness/code-server';
import { projectRoot } from './harness/programs';
import { packagedExtension } from './harness/vsix';

/** Each theme's name in the palette, and the class that the workbench has once it is applied. */
const THEMES = {
  dark: ['Dark Modern', 'vs-dark'],
  light: ['Light Modern', 'vs'],
  contrast: ['Dark High Contrast', 'hc-black'],
};

const settings = {
  'workbench.colorTheme': THEMES.dark[0],
  'window.autoDetectColorScheme': false,
  'breadcrumbs.enabled': false,
  'editor.stickyScroll.enabled': false,
  'git.enabled': false,
};

async function setTheme(window, theme) {
  const [name, className] = THEMES[theme];
  await window.command('Preferences: Color Theme');
  await window.page.getByPlaceholder('Select Color Theme').fill(name);
  await window.choice(name).click();
  await window.page.locator(`.monaco-workbench.${className}`).waitFor();
}

async function inEachTheme(window, name) {
  const saveAs = (theme) => save(window.page, `.cache/screenshots/${name}-${theme}.png`);
  await saveAs('dark');
  // VS Code draws these itself, and the palette cannot open over them.
  if (await window.page.locator('.monaco-dialog-box, .quick-input-widget:visible').count()) return;
  for (const theme of ['light', 'contrast']) {
    await setTheme(window, theme);
    await saveAs(theme);
  }
  await setTheme(window, 'dark');
}

async function main() {
  const options = { themes: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const server = await startCodeServer({ vsix: packagedExtension() });
  const windows = [];

  const stage = {
    async open(folder, size = {}) {
      windows.push(await server.open(folder, { settings, ...size }));
      return windows.at(-1);
    },
    /** A picture for the docs. */
    async picture(window, name) {
      // Away from whatever would show a hover.
      await window.page.mouse.move(300, 15);
      await (values.themes
        ? inEachTheme(window, name)
        : save(window.page, `docs/images/${name}.png`));
    },
    /** A step that is only looked at. */
    glance: (window, name) => values.themes && inEachTheme(window, name),
  };

  try {
    for (const file of readdirSync(join(__dirname, 'scenes'))) {
      if (positionals.length && !positionals.includes(parse(file).name)) continue;
      const { scene } = await import(`./scenes/${file}`);
      await scene(stage);
      for (const window of windows.splice(0)) await window.close();
    }
  } finally {
    await server.close();
  }
}

async function save(page, path) {
  // Nothing tells when the last colour and code lens have been painted.
  await page.waitForTimeout(1500);
  await page.screenshot({ path: join(projectRoot, path) });
  console.log(path);
}

void main();
