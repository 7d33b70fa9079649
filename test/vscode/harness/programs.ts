// Finds an editor and a browser by what is on the machine, never by trying the network.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import which from 'which';

export const projectRoot = resolve(__dirname, '../../..');

const CODE_SERVER_VERSION = '4.114.0';
const prefix = join(projectRoot, '.cache', 'code-server');
const installedMark = join(prefix, 'installed');

const onPath = (name) => which.sync(name, { nothrow: true });
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 'pipe', 2] });

export const installedVsCode = () =>
  [
    '/usr/share/code/code',
    '/snap/code/current/usr/share/code/code',
    '/Applications/Visual Studio Code.app/Contents/MacOS/Code',
    '/Applications/Visual Studio Code.app/Contents/MacOS/Electron',
    `${process.env.LOCALAPPDATA}\\Programs\\Microsoft VS Code\\Code.exe`,
    `${process.env.ProgramFiles}\\Microsoft VS Code\\Code.exe`,
  ].find(existsSync);

export const hasCodeServer = () => Boolean(existsSync(installedMark) || onPath('code-server'));

export const canHaveCodeServer = () =>
  process.platform !== 'win32' && Boolean(hasCodeServer() || onPath('micromamba'));

/** The argv that starts code-server, which is installed into `.cache/` if need be. */
export function codeServerCommand() {
  if (!existsSync(installedMark)) {
    if (onPath('code-server')) return [onPath('code-server')];
    if (!onPath('micromamba')) throw new Error('This needs code-server or micromamba on PATH.');
    console.error(`Installing code-server ${CODE_SERVER_VERSION} from conda-forge into .cache/`);
    const channel = ['--override-channels', '-c', 'conda-forge'];
    run(
      'micromamba',
      'create',
      '-y',
      '-p',
      prefix,
      ...channel,
      `code-server=${CODE_SERVER_VERSION}`,
    );
    writeFileSync(installedMark, '');
  }
  // The `code-server` script beside this node leaves its arguments unquoted.
  return [join(prefix, 'bin/node'), join(prefix, 'share/code-server/out/node/entry.js')];
}

/** The headless shell comes first: it has no window to draw, and so takes less processor time. */
export const findChromium = () =>
  ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome']
    .map(onPath)
    .find(Boolean) ??
  ['/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'].find(existsSync);

export const canUseApt = () => process.getuid?.() === 0 && Boolean(onPath('apt-get'));

export function chromiumPath() {
  if (findChromium()) return findChromium();
  const packages = ['chromium-headless-shell', 'fonts-dejavu-core'];
  const install = ['install', '-y', '--no-install-recommends', ...packages];
  if (!canUseApt()) {
    throw new Error(`This needs Chromium or Chrome. On Debian: sudo apt-get ${install.join(' ')}`);
  }
  console.error('Installing Chromium with apt-get');
  run('apt-get', 'update');
  run('apt-get', ...install);
  return findChromium();
}
