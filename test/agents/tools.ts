import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';

export const TOOLS = join(__dirname, 'tools');

const lockfile = () => readFileSync(join(TOOLS, 'package-lock.json'), 'utf8');
const stamp = join(TOOLS, 'node_modules', '.installed');

export const hasTools = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === lockfile();

/** Installs the pinned agents and the mock model server, unless this lockfile is installed. */
export function installTools() {
  if (hasTools()) return;
  const run = (command) => execSync(command, { cwd: TOOLS, stdio: ['ignore', 2, 2] });
  run('npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund');
  // The one install script that is needed: it puts Claude Code's native binary in place.
  run('node node_modules/@anthropic-ai/claude-code/install.cjs');
  writeFileSync(stamp, lockfile());
}
