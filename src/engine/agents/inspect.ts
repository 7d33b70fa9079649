import { basename, isAbsolute, resolve } from 'node:path';
import { listOf } from '../base/words';
import { CONFIG_FILE, type AgentSettings, type Config } from '../plan/config/config';
import { inheritedEnvironment, isInstalled } from '../platform/environment';
import { posixShell, userShell } from '../platform/shell';
import { agentFor, KNOWN, SHELL, unsetFor } from './adapters/known';
import { describeAbilities, type AgentInfo } from './agent';
import { capsOf } from './caps';

export const settingsOf = (name: string, { planloom }: Config): AgentSettings =>
  (Object.hasOwn(planloom.agents, name) && planloom.agents[name]) || {};

const agentOf = (name: string, config: Config) => agentFor(name, settingsOf(name, config));

const agentNames = (config: Config) => [
  ...new Set([...KNOWN.keys(), SHELL, ...Object.keys(config.planloom.agents)]),
];

export const isAgentName = (name: string, config: Config) => agentNames(config).includes(name);

/** Whether the agent runs the plan's own code blocks, and calls no model. */
export const runsScripts = (name: string) => name === SHELL;

/**
 * Whether the agent must give a closing report. For a `shell` or `command` agent, the exit code is
 * enough.
 */
export const mustReport = (name: string, config: Config) => agentOf(name, config) !== undefined;

/** Whether the agent can take a session from one task's worktree to the next. */
export const movesSessions = (name: string, config: Config) =>
  agentOf(name, config)?.movesSessions === true;

/** The agents known by name that are installed. */
export const installedAgents = (config: Config) =>
  [...KNOWN].flatMap(([name, { program }]) =>
    isInstalled(settingsOf(name, config).command?.[0] ?? program) ? name : [],
  );

/** Returns the agent that the config names, or else the first known agent that is installed. */
export const defaultAgent = (config: Config): string | undefined =>
  config.planloom.agent ?? installedAgents(config).find((name) => !KNOWN.get(name)?.ambiguous);

/**
 * Describes an agent without starting it. A relative command is checked only if `checkout` is
 * given.
 */
export async function inspectAgent(
  name: string,
  config: Config,
  checkout?: string,
): Promise<AgentInfo> {
  const settings = settingsOf(name, config);
  const agent = agentFor(name, settings);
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

  const plain = { name, suggestedCapTokens: null, runsScripts: runsScripts(name) };

  if (plain.runsScripts) {
    const problem = missing(posixShell('sh'), 'On Windows it comes with Git.');
    const permissions = "Runs the plan's sh and bash code blocks as you, with no restriction.";
    return { ...plain, problem, billedKeys: [], capCaveat: null, permissions };
  }
  if (agent) {
    const advice = settings.protocol
      ? `Check ${commandKey}.`
      : `Install it ${agent.install}, or set ${commandKey}.`;
    return {
      ...plain,
      problem: missing(settings.command?.[0] ?? agent.program, advice),
      billedKeys: setVariablesAmong(agent.keys),
      ...(await capsOf(name, agent, settings)),
      permissions: [
        agent.permissions,
        ...describeAbilities(settings, agent.fixed),
        ...(settings.args?.length ? [`Your args may change that: ${settings.args.join(' ')}`] : []),
      ].join(' '),
    };
  }
  const program = settings.command?.[0];
  return {
    ...plain,
    problem: program
      ? missing(program, `Check ${commandKey}.`)
      : `There is no agent "${name}". Choose from ${agentNames(config)
          .filter((other) => other !== name)
          .join(', ')}, or set ${commandKey}.`,
    billedKeys: setVariablesAmong(undefined),
    capCaveat: `A cap holds for "${name}" only if it prints its cost so far, as {"cost_usd": 0.25}.`,
    permissions: 'Runs as you, with no restriction.',
  };
}

/**
 * Returns the API key variables that are set. An agent with no known provider may bill any of them.
 */
const setVariablesAmong = (keys = [...KNOWN.values()].flatMap((agent) => agent.keys ?? [])) =>
  keys.filter((key) => process.env[key]);

/** For the proposal: the declared writes that the agent's own safeguards will refuse. */
export function protectedWriteWarning(
  name: string,
  writes: string[],
  config?: Config,
): string | null {
  const agent = agentFor(name, config ? settingsOf(name, config) : {});
  const refused = writes.filter((path) => agent?.refuses?.(path));
  if (!agent || refused.length === 0) return null;
  return `${agent.title} refuses to edit ${listOf(refused)} with nobody there to confirm it, so the task may fail. Give it to another agent.`;
}

/** Whether the agent has sessions that a person can open. */
export const canReopen = (name: string, config: Config) =>
  agentOf(name, config)?.open !== undefined;

/**
 * Returns the command with which a person opens an agent's session, or their shell if there is no
 * session.
 */
export function reopen(name: string, config: Config, session: string | null) {
  const agent = agentOf(name, config);
  const env = inheritedEnvironment();
  if (!agent?.open || session === null) return { command: [userShell()], env };
  // The user's `args` are left out, since they were written for its headless mode.
  const { command = [agent.program], model } = settingsOf(name, config);
  const unset = unsetFor(agent, env);
  return {
    command: [
      ...command.filter((word) => !agent.acp?.includes(word)),
      ...agent.open(session),
      ...(model ? ['--model', model] : []),
    ],
    env: Object.fromEntries(Object.entries(env).filter(([variable]) => !(variable in unset))),
  };
}
