import type { Config } from '../plan/config/config';
import { inheritedEnvironment } from '../platform/environment';
import { userShell } from '../platform/shell';
import { agentFor, unsetFor } from './adapters/known';
import { settingsOf } from './inspect';

const agentOf = (name: string, config: Config) => agentFor(name, settingsOf(name, config));

/** Whether the agent has sessions that a person can open. */
export const canReopen = (name: string, config: Config) =>
  agentOf(name, config)?.open !== undefined;

/** How a person gets into an agent's session. With no session, it is their own shell. */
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
