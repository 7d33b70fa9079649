import schema from '../../../../schemas/config.schema.json';
import type { Schema } from '../../base/yaml/schema';

export const configSchema: Schema = schema;

export const BUILT_IN_AGENT_NAMES = schema.properties.planloom.properties.agent.examples;
