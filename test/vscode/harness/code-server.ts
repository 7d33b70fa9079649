import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { scratchFolder, scratchRoot, writeFiles } from '../../support/repo';
import { until } from '../../support/until';
import { chromiumPath, codeServerCommand } from './programs';
import { Workbench } from './workbench';

export const QUIET_SETTINGS = {
  'chat.disableAIFeatures': true,
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  'git.openRepositoryInParentFolders': 'never',
  // Otherwise, opening a JavaScript file runs npm to download type declarations.
  'js/ts.tsserver.automaticTypeAcquisition.enabled': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
};

export const FLAGS = [
  ...['--bind-addr', '127.0.0.1:0', '--auth', 'none', '--ignore-last-opened'],
  ...['--disable-telemetry', '--disable-update-check', '--disable-proxy'],
  '--disable-getting-started-override',
];

/** A clean VS Code on loopback, with a home of its own, and a headless browser to show it. */
export async function startCodeServer({ vsix = '', asksForTrust = false, env = {} } = {}) {
  const home = scratchFolder('editor');
  const [program, ...entry] = codeServerCommand();
  const args = [...entry, '--user-data-dir', home, '--extensions-dir', join(home, 'extensions')];
  // Without VSCODE_CLI, the extension host replaces PATH with a login shell's.
  env = { PATH: process.env.PATH, HOME: home, EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1', ...env };
  // Each window starts an extension host and language servers, which compile the same code.
  env.NODE_COMPILE_CACHE = join(scratchRoot, 'compile-cache');
  if (vsix) execFileSync(program, [...args, '--install-extension', vsix], { env, stdio: 'pipe' });

  // One profile for all windows, since loading the workbench afresh costs more than most tests.
  const browser = await chromium.launchPersistentContext(join(home, 'browser'), {
    executablePath: chromiumPath(),
    args: [
      ...['--disable-gpu', '--disable-gpu-compositing', '--disable-software-rasterizer'],
      // Coloured edges on text would make screenshots much larger.
      '--disable-lcd-text',
    ],
    reducedMotion: 'reduce',
    // On loopback, compressing the workbench only costs time.
    extraHTTPHeaders: { 'Accept-Encoding': 'identity' },
  });
  const trust = asksForTrust ? [] : ['--disable-workspace-trust'];
  const server = spawn(program, [...args, ...FLAGS, ...trust], { env, detached: true });
  const exited = once(server, 'exit');
  const kill = () => server.exitCode === null && process.kill(-server.pid, 'SIGKILL');
  process.on('exit', kill);
  let output = '';
  for (const stream of [server.stdout, server.stderr])
    stream.on('data', (data) => (output += data));
  const url = await until('code-server to listen', () => {
    if (server.exitCode !== null) throw new Error(`code-server did not start:\n${output}`);
    return /HTTP server listening on (\S+)/.exec(output)?.[1];
  });

  return {
    url: new URL(url),
    pid: server.pid,

    /** A new window on `folder`, with no state from earlier ones. */
    async open(folder, { settings = {}, payload = [], prepare = (page) => page, ...size } = {}) {
      writeFiles(home, {
        'User/settings.json': JSON.stringify({ ...QUIET_SETTINGS, ...settings }),
      });
      const page = await browser.newPage();
      await page.setViewportSize({ width: 1280, height: 800, ...size });
      const devTools = await browser.newCDPSession(page);
      const state = { origin: new URL(url).origin, storageTypes: 'indexeddb,local_storage' };
      const alone = !browser.pages().some((other) => other.url().startsWith(state.origin));
      if (alone) await devTools.send('Storage.clearDataForOrigin', state);
      page.setDefaultTimeout(120_000);
      await prepare(page);
      const all = JSON.stringify([['skipWelcome', 'true'], ...payload]);
      await page.goto(`${url}?${new URLSearchParams({ folder, payload: all })}`);
      const workbench = new Workbench(page, join(home, 'User'));
      await workbench.ready();
      return workbench;
    },

    async close() {
      await browser.close();
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}
