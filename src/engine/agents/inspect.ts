import which from 'which';
import { CONFIG_FILE, type AgentSettings, type Config } from '../config/config';
import { posixShell } from '../platform/shell';
import type { AgentInfo } from './job';

const BUILT_IN = ['claude', 'codex', 'gemini'];

const settingsOf = (name: string, { planloom }: Config): AgentSettings =>
  (Object.hasOwn(planloom.agents, name) && planloom.agents[name]) || {};

const isInstalled = (program: string) => which.sync(program, { nothrow: true }) !== null;

export const isAgentName = (name: string, config: Config) =>
  name === 'shell' || BUILT_IN.includes(name) || Object.hasOwn(config.planloom.agents, name);

/** The one that the config names, or else the first built-in agent that is installed. */
export const defaultAgent = (config: Config): string | undefined =>
  config.planloom.agent ??
  BUILT_IN.find((name) => isInstalled(settingsOf(name, config).command?.[0] ?? name));

export async function inspectAgent(name: string, config: Config): Promise<AgentInfo> {
  const program = name === 'shell' ? posixShell('sh') : settingsOf(name, config).command?.[0];
  return {
    name,
    problem: !program
      ? `There is no agent "${name}". Give it a command under planloom.agents in ${CONFIG_FILE}.`
      : isInstalled(program)
        ? null
        : `The agent "${name}" needs "${program}", which was not found.`,
    billedKeys: [],
    capCaveat: name === 'shell' ? null : 'A cap holds only if the command reports its cost.',
    permissions: 'Runs with all of your permissions.',
  };
}

export const protectedWriteWarning = (agent: string, writes: string[]): string | null =>
  agent === 'claude' && writes.some((path) => /^\.(claude|vscode|husky)\//.test(path))
    ? 'Claude Code denies edits under .claude/, .vscode/ and .husky/.'
    : null;
