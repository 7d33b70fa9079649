import { isError, type Diagnostic } from '../../base/diagnostic';
import { defaultsOf } from '../../base/yaml/schema';
import { validateYaml } from '../../base/yaml/validate';
import type { Config } from './config';
import { configSchema } from './config-schema';
import { strayKeys, unknownAgents } from './slips';

export const defaultConfig = () => defaultsOf(configSchema) as unknown as Config;

/** With an error among the diagnostics, `config` is the default one. */
export function parseConfig(text: string): { config: Config; diagnostics: Diagnostic[] } {
  if (text.trim() === '') return { config: defaultConfig(), diagnostics: [] };
  const read = validateYaml<Config>(text, { start: 0, end: text.length }, configSchema, {
    syntax: 'config-syntax',
    schema: 'config-schema',
  });
  const diagnostics = [...read.diagnostics, ...strayKeys(text, read), ...unknownAgents(read)];
  diagnostics.sort((a, b) => a.span.start - b.span.start);
  if (!read.value || diagnostics.some(isError)) return { config: defaultConfig(), diagnostics };
  const { configVersion, concurrency, budgets, planloom } = read.value;
  return { config: { configVersion, concurrency, budgets, planloom }, diagnostics };
}
