// Regenerates docs/images from scenes/. Name scenes to take only those. With `--themes`, every
// step of a scene goes to .cache/screenshots instead, in each kind of theme, for a look by eye.
import { readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { parseArgs } from 'node:util';
import { startCodeServer } from './harness/code-server';
import { keysOf } from './harness/keys';
import { openAllGates } from './harness/plans';
import { projectRoot } from './harness/programs';
import { packagedExtension } from './harness/vsix';

/** What the system says for each theme, and the class that the workbench has once it follows. */
const THEMES = {
  light: [{ colorScheme: 'light', forcedColors: 'none' }, 'vs'],
  contrast: [{ colorScheme: 'dark', forcedColors: 'active' }, 'hc-black'],
  dark: [{ colorScheme: 'dark', forcedColors: 'none' }, 'vs-dark'],
};

const settings = {
  // The palette, which is the other way to a theme, cannot open over a dialog.
  'window.autoDetectColorScheme': true,
  'workbench.preferredDarkColorTheme': 'Dark Modern',
  'workbench.preferredLightColorTheme': 'Light Modern',
  'breadcrumbs.enabled': false,
  'editor.stickyScroll.enabled': false,
  'git.enabled': false,
};

const prepare = (page) => page.emulateMedia(THEMES.dark[0]);

async function inEachTheme({ page }, name) {
  for (const [theme, [media, className]] of Object.entries(THEMES)) {
    await page.emulateMedia(media);
    await page.locator(`.monaco-workbench.${className}`).waitFor();
    await save(page, `.cache/screenshots/${name}-${theme}.png`);
  }
}

async function main() {
  const options = { themes: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const server = await startCodeServer({ vsix: packagedExtension() });
  const windows = [];

  const stage = {
    async open(folder, size = {}) {
      windows.push(await server.open(folder, { settings, prepare, ...size }));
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
    /** A dialog that is looked at, and then answered by keyboard. */
    async dialog(window, name, answer) {
      await window.dialog.getByRole('button', { name: answer, exact: true }).waitFor();
      await stage.glance(window, name);
      await keysOf(window).answer(answer);
    },
  };

  try {
    for (const file of readdirSync(join(__dirname, 'scenes'))) {
      if (positionals.length && !positionals.includes(parse(file).name)) continue;
      const { scene } = await import(`./scenes/${file}`);
      await scene(stage);
      for (const window of windows.splice(0)) await window.close();
    }
  } catch (error) {
    if (windows.length > 0) await save(windows.at(-1).page, '.cache/failures/scene.png');
    throw error;
  } finally {
    openAllGates();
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
