import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { registryEnv } from '../support/environment';

export const TOOLS = join(__dirname, 'tools');
export const ACP_TOOLS = join(__dirname, 'acp-tools');

export const COPILOT_TOOLS = join(__dirname, 'copilot-tools');
const build = `${process.platform}-${process.arch === 'x64' ? 'x64-baseline' : process.arch}`;
/** Where the pinned agents are. OpenCode's install script would only pick this folder. */
export const TOOL_PATHS = [
  join(TOOLS, 'node_modules/.bin'),
  join(ACP_TOOLS, 'node_modules', `opencode-${build}`, 'bin'),
  join(COPILOT_TOOLS, 'node_modules/.bin'),
];

const lockfile = (folder) => readFileSync(join(folder, 'package-lock.json'), 'utf8');
const stamp = (folder) => join(folder, 'node_modules', '.installed');

export const hasTools = (folder = TOOLS) =>
  existsSync(stamp(folder)) && readFileSync(stamp(folder), 'utf8') === lockfile(folder);

/** Installs what a folder pins, unless this lockfile is installed. */
function install(folder, verb, ...then) {
  if (hasTools(folder)) return;
  const npm = `npm ${verb} --include=dev --include=optional --ignore-scripts --no-audit --no-fund`;
  const env = { ...process.env, ...registryEnv() };
  for (const command of [npm, ...then])
    execSync(command, { cwd: folder, env, stdio: ['ignore', 2, 2] });
  writeFileSync(stamp(folder), lockfile(folder));
}

/** The three built-in agents and the mock model. The script puts Claude Code's binary in place. */
export function installTools() {
  install(TOOLS, 'ci', 'node node_modules/@anthropic-ai/claude-code/install.cjs');
}

export function installAcpTools() {
  // The lockfile lacks the builds of some platforms, which `npm ci` does not allow.
  install(ACP_TOOLS, 'install --no-save');
}

export function installCopilot() {
  install(COPILOT_TOOLS, 'install --no-save');
}
