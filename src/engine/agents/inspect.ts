import { basename, isAbsolute, resolve } from 'node:path';
import { Refusal } from '../base/refusal';
import { formatTokens, listOf } from '../base/words';
import { CONFIG_FILE, type AgentSettings, type Config } from '../plan/config/config';
import {
  inheritedEnvironment,
  isInstalled,
  SEARCH_ONLY_PATH,
  withFullPath,
} from '../platform/exec';
import { posixShell, userShell } from '../platform/shell';
import type { Agent } from './adapters/adapter';
import { agentFor, KNOWN, SHELL, unsetFor } from './adapters/known';
import { describeAbilities, type AgentInfo } from './agent';
import { loadPricing, loadStandIns, SAMPLE_REPLY } from './pricing';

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

/** Returns the names of the built-in agents that are installed. */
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
export function reopen(name: string, config: Config, session: string | null, cwd: string) {
  const agent = agentOf(name, config);
  const env = inheritedEnvironment();
  if (!agent?.open || session === null) return { command: [userShell()], env };
  // The user's `args` are left out, since they were written for its headless mode.
  const { command = [agent.program], model } = settingsOf(name, config);
  const unset = unsetFor(agent, env);
  const launch = agent.open(session, cwd, env);
  return {
    // A terminal would look for a bare name in the worktree, or find npm's shell script on Windows.
    command: withFullPath([
      ...command.filter((word) => !agent.acp?.includes(word)),
      ...launch.args,
      ...(model ? ['--model', model] : []),
    ]),
    env: {
      ...Object.fromEntries(Object.entries(env).filter(([variable]) => !(variable in unset))),
      ...launch.env,
      ...SEARCH_ONLY_PATH,
    },
  };
}

/**
 * The suggested token cap: enough for a hundred replies that each read 50,000 tokens of context.
 */
const SUGGESTED_TOKENS = 5_000_000;

/** Returns the agents' settings with this token cap added to each metered agent that has none. */
export function withCapTokens(agents: Record<string, AgentSettings>, capTokens: number) {
  if (!Number.isInteger(capTokens) || capTokens < 1)
    throw new Refusal('A cap in tokens must be a whole number, from 1 up.');
  const metered = [...KNOWN].flatMap(([name, agent]) => (agent.metered ? name : []));
  const capped = metered.map((name) => [name, { capTokens, ...agents[name] }] as const);
  return { ...agents, ...Object.fromEntries(capped) };
}

/**
 * Describes, for the proposal, which caps cannot be enforced on an agent, and suggests a token cap
 * instead.
 */
async function capsOf(
  name: string,
  agent: Agent,
  { model, prices, capTokens }: AgentSettings,
): Promise<Pick<AgentInfo, 'capCaveat' | 'suggestedCapTokens'>> {
  if (!agent.metered) {
    return {
      capCaveat: `${agent.title} may report its cost and its tokens late, or never. Until it does, its cost is unknown and only the timeout holds.`,
      suggestedCapTokens: null,
    };
  }
  const isPriced =
    prices ?? (model && (await loadPricing(undefined))(model, SAMPLE_REPLY) !== null);
  const key = `planloom.agents.${name}`;
  const sentences = [
    !isPriced && (await describeUnpriced(agent, model)),
    capTokens
      ? `Each attempt is stopped after ${formatTokens(capTokens)}.`
      : !isPriced &&
        `Set ${key}.prices, or cap its tokens with ${key}.capTokens: ${SUGGESTED_TOKENS}.`,
    agent.unmetered,
  ];
  return {
    capCaveat: sentences.filter(Boolean).join(' ') || null,
    suggestedCapTokens: isPriced || capTokens ? null : SUGGESTED_TOKENS,
  };
}

async function describeUnpriced(agent: Agent, model: string | undefined): Promise<string> {
  if (agent.pricesItself?.(model))
    return `${agent.title} enforces a dollar cap by its own prices, and may report its cost only when a turn ends.`;
  const standIn = (await loadStandIns(agent.vendor))(model ?? '');
  const subject = model
    ? `No price is known for ${model}, so`
    : `${agent.title} chooses its own model. If that has no known price,`;
  return standIn
    ? `${subject} a dollar cap prices it as ${standIn}, its vendor's most expensive known model, and may stop it early. Without a dollar cap, its cost is shown as unknown.`
    : `${subject} its cost is unknown and a dollar cap cannot be enforced.`;
}
