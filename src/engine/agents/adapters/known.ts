import type { AgentSettings } from '../../plan/config/config';
import { acpAgent } from './acp/agent';
import type { Agent } from './adapter';
import { claude } from './claude';
import { codex } from './codex';
import { gemini } from './gemini';
import { opencode } from './opencode';

const copilot = acpAgent({
  title: 'Copilot CLI',
  program: 'copilot',
  acp: ['--acp'],
  install: 'with `npm install -g @github/copilot`',
  login: 'run `copilot` and sign in',
  ambiguous: true,
  // Copilot's ACP sessions have no model option, so the model is passed as an argument.
  start: ({
    work: {
      settings: { args = [], model },
    },
  }) => ({
    args: [...(model ? ['--model', model] : []), ...args],
    namesModel: true,
  }),
});

const cursor = acpAgent({
  title: 'Cursor',
  program: 'cursor-agent',
  acp: ['acp'],
  login: 'run `cursor-agent` and sign in',
});

const goose = acpAgent({
  title: 'Goose',
  program: 'goose',
  acp: ['acp'],
  login: 'run `goose` and set up a provider',
  ambiguous: true,
  // In its default mode it never asks for permission.
  start: ({ work }) => ({ args: work.settings.args ?? [], env: { GOOSE_MODE: 'approve' } }),
});

const DRIVEN = { claude, codex, gemini };

/** In the order in which the default agent is looked for. */
export const KNOWN = new Map(Object.entries({ ...DRIVEN, opencode, cursor, copilot, goose }));

/** Runs the plan's own code blocks. */
export const SHELL = 'shell';

/**
 * Returns undefined for `shell` and for a plain command. For claude, codex and gemini, `command`
 * replaces the executable. For any other name it is a plain command, unless `protocol` is set.
 */
export function agentFor(name: string, { command, protocol }: AgentSettings): Agent | undefined {
  const known = KNOWN.get(name);
  if (name === SHELL) return undefined;
  if (!command) return known;
  if (!protocol) return Object.hasOwn(DRIVEN, name) ? known : undefined;
  return known?.acp ? known : acpAgent({ title: `The agent "${name}"`, program: name, acp: [] });
}

/** Returns overrides for `env` that remove the variables that the agent must not inherit. */
export function unsetFor({ unset }: Agent, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const names = Object.keys(env).filter((name) => unset?.test(name));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/**
 * Returns the programs that a container image needs for an agent. A program given as a path is left
 * out, since it may be in the worktree.
 */
export function programsFor(agent: string, { command }: AgentSettings = {}): string[] {
  const program = command?.[0] ?? KNOWN.get(agent)?.program ?? 'sh';
  return program.includes('/') ? [] : [program];
}
