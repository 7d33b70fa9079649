// `npm run editor`: opens the example with Planloom loaded, in VS Code or else in code-server.
import { execFileSync, spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { scratchFolder, writeFiles } from '../test/support/repo';
import { FLAGS, QUIET_SETTINGS } from '../test/vscode/harness/code-server';
import * as programs from '../test/vscode/harness/programs';
import { packagedExtension } from '../test/vscode/harness/vsix';
import { createExampleRepo } from './scratch';

const vsCode = programs.installedVsCode();
if (!vsCode && !programs.canHaveCodeServer()) {
  console.error('Install VS Code, or put code-server or micromamba on PATH.');
  process.exit(1);
}

const { root, plan } = createExampleRepo();
console.log(`The example app is in a scratch repository: ${root}`);
if (vsCode) openInVsCode(vsCode);
else serveInBrowser();

function openInVsCode(executable: string) {
  // Left set by VS Code's own terminal, this would start the editor as plain Node.js.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  const args = [`--extensionDevelopmentPath=${programs.projectRoot}`, '--new-window', root, plan];
  spawn(executable, args, { env, detached: true, stdio: 'ignore' }).unref();
}

function serveInBrowser() {
  const data = scratchFolder('editor');
  writeFiles(data, { 'User/settings.json': JSON.stringify(QUIET_SETTINGS), 'config.yaml': '{}' });
  const [program, ...args] = programs.codeServerCommand();
  args.push('--user-data-dir', data, '--extensions-dir', join(data, 'extensions'));
  args.push('--config', join(data, 'config.yaml'));
  const env = { ...process.env, EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1' };
  execFileSync(program, [...args, '--install-extension', packagedExtension()], { env });

  const server = spawn(program, [...args, ...FLAGS, '--disable-workspace-trust'], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => server.kill());
  createInterface(server.stdout).on('line', (line) => {
    const [, address] = /HTTP server listening on (\S+)/.exec(line) ?? [];
    if (!address) return;
    const url = new URL(address);
    const file = `vscode-remote://${url.host}${pathToFileURL(plan).pathname}`;
    url.search = String(
      new URLSearchParams({ folder: root, payload: JSON.stringify([['openFile', file]]) }),
    );
    console.log(
      `Open this in a browser, then click Run above the plan. Ctrl-C stops the editor.\n${url}`,
    );
  });
}
