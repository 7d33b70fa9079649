import { defaultAgent, runsScripts } from '../../agents/inspect';
import type { Config } from '../../plan/config/config';

export type { AdviceRequest } from '../../advice/ask';

/** The agent to ask for a second opinion. `shell` runs commands and has none. */
export function advisorIn(config: Config) {
  const agent = defaultAgent(config);
  return agent && !runsScripts(agent) ? agent : null;
}
