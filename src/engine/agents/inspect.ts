import { basename, isAbsolute, resolve } from 'node:path';
import { listOf } from '../base/words';
import { CONFIG_FILE, type AgentSettings, type Config } from '../plan/config/config';
import { isInstalled } from '../platform/environment';
import { posixShell } from '../platform/shell';
import type { BuiltInAgent } from './adapters/adapter';
import { BUILT_IN } from './adapters/built-in';
import type { AgentInfo } from './agent';
import { loadPricing } from './pricing';

const settingsOf = (name: string, { planloom }: Config): AgentSettings =>
  (Object.hasOwn(planloom.agents, name) && planloom.agents[name]) || {};

const agentNames = (config: Config) => [
  ...new Set([...BUILT_IN.keys(), 'shell', ...Object.keys(config.planloom.agents)]),
];

export const isAgentName = (name: string, config: Config) => agentNames(config).includes(name);

/** A `shell` or `command` agent may leave the closing report out: its exit code then says enough. */
export const mustReport = (name: string, config: Config) =>
  isAgentName(name, config) && BUILT_IN.has(name);

/** The one that the config names, or else the first built-in agent that is installed. */
export const defaultAgent = (config: Config): string | undefined =>
  config.planloom.agent ??
  [...BUILT_IN.keys()].find((name) => isInstalled(settingsOf(name, config).command?.[0] ?? name));

/** Starts nothing. A command given by a relative path is checked only if the `checkout` is known. */
export async function inspectAgent(
  name: string,
  config: Config,
  checkout?: string,
): Promise<AgentInfo> {
  const settings = settingsOf(name, config);
  const agent = BUILT_IN.get(name);
  const missing = (program: string, advice: string) => {
    const isRelative = !isAbsolute(program) && basename(program) !== program;
    const found = isRelative
      ? !checkout || isInstalled(resolve(checkout, program))
      : isInstalled(program);
    return found
      ? null
      : `The agent "${name}" needs "${program}", which was not found or is not executable. ${advice}`;
  };
  const commandKey = `planloom.agents.${name}.command in ${CONFIG_FILE}`;

  if (name === 'shell') {
    const problem = missing(posixShell('sh'), 'On Windows it comes with Git.');
    const permissions = "Runs the plan's sh and bash code blocks as you, with no restriction.";
    return { name, problem, billedKeys: [], capCaveat: null, permissions };
  }
  if (agent) {
    const advice = `Install it with \`npm install -g ${agent.npmPackage}\`, or set ${commandKey}.`;
    return {
      name,
      problem: missing(settings.command?.[0] ?? name, advice),
      billedKeys: keysOf(agent),
      capCaveat: await capCaveat(name, agent, settings),
      permissions:
        agent.permissions +
        (settings.args?.length ? ` Your args may change that: ${settings.args.join(' ')}` : ''),
    };
  }
  const program = settings.command?.[0];
  return {
    name,
    problem: program
      ? missing(program, `Check ${commandKey}.`)
      : `There is no agent "${name}". Choose from ${agentNames(config)
          .filter((other) => other !== name)
          .join(', ')}, or set ${commandKey}.`,
    // Nothing says which provider it calls.
    billedKeys: [...BUILT_IN.values()].flatMap(keysOf),
    capCaveat: `A cap holds for "${name}" only if it prints its cost so far, as {"cost_usd": 0.25}.`,
    permissions: 'Runs as you, with no restriction.',
  };
}

const keysOf = ({ keys }: BuiltInAgent) => keys.filter((key) => process.env[key]);

async function capCaveat(name: string, agent: BuiltInAgent, { model, prices }: AgentSettings) {
  const pricing = await loadPricing(prices);
  const sample = { input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 };
  if (prices || (model && pricing(model, sample) !== null)) return null;
  const remedy = `Set planloom.agents.${name}.prices.`;
  if (agent.pricesItself?.(model)) {
    return `${agent.title} holds to a task's cap by its own prices, but may tell its cost only at the end, so a run's budget cannot hold while it works. ${remedy}`;
  }
  return model
    ? `No price is known for ${model}, so its cost is unknown and a cap cannot hold. ${remedy}`
    : `${agent.title} chooses its own model. If that has no known price, its cost is unknown and a cap cannot hold. ${remedy}`;
}

/** For the proposal: the declared writes that the agent's own safeguards will refuse. */
export function protectedWriteWarning(name: string, writes: string[]): string | null {
  const agent = BUILT_IN.get(name);
  const refused = writes.filter((path) => agent?.refuses(path));
  if (!agent || refused.length === 0) return null;
  return `${agent.title} refuses to edit ${listOf(refused)} with nobody there to confirm it, so the task may fail. Give it to another agent.`;
}
