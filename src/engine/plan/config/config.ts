export const CONFIG_FILE = 'guardrail.config.yaml';

/** A `Config` has the defaults of its schema filled in. */
export type { AgentSettings, Config } from './config.generated';
