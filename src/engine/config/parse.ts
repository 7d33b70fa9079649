import schema from '../../../schemas/config.schema.json';
import { diagnostic, isError, type Diagnostic } from '../plan/diagnostic';
import { changeTo, homeOf } from '../yaml/explain';
import { nearestName } from '../yaml/nearest';
import { defaultsOf, schemaAt, type Schema } from '../yaml/schema';
import { validateYaml, type Validated } from '../yaml/validate';
import type { Config } from './config';

export const configSchema: Schema = schema;

export const defaultConfig = () => defaultsOf(configSchema) as unknown as Config;

/** With an error among the diagnostics, `config` is the default one. */
export function parseConfig(text: string): { config: Config; diagnostics: Diagnostic[] } {
  if (text.trim() === '') return { config: defaultConfig(), diagnostics: [] };
  const read = validateYaml<Config>(text, { start: 0, end: text.length }, configSchema, {
    syntax: 'config-syntax',
    schema: 'config-schema',
  });
  const diagnostics = [...read.diagnostics, ...strayKeys(read)];
  diagnostics.sort((a, b) => a.span.start - b.span.start);
  if (!read.value || diagnostics.some(isError)) return { config: defaultConfig(), diagnostics };
  const { configVersion, concurrency, budgets, planloom } = read.value;
  return { config: { configVersion, concurrency, budgets, planloom }, diagnostics };
}

/** The top level and `budgets` accept other tools' keys, but a slip there would drop a limit. */
function strayKeys({ data, has, keySpanOf }: Validated<Config>): Diagnostic[] {
  const inBlock = (block: unknown, path: string[]) => {
    if (typeof block !== 'object' || block === null || Array.isArray(block)) return [];
    const known = Object.keys(schemaAt(configSchema, path)?.properties ?? {});
    return Object.keys(block).flatMap((key) => {
      if (known.includes(key)) return [];
      const near = nearestName(key, known, 0.25);
      const home = homeOf(key, configSchema);
      if (!near && !home) return [];
      const span = keySpanOf([...path, key]);
      const advice = near ? `Did you mean ${near}?` : `Move it under ${home}.`;
      const fixes = () => (near && !has([...path, near]) ? [changeTo(span, near)] : []);
      return near && path.length > 0
        ? diagnostic('config-schema', span, `Unknown key "${key}". ${advice}`, { fixes })
        : diagnostic('config-ignored-key', span, `Planloom ignores "${key}" here. ${advice}`, {
            fixes,
          });
    });
  };
  return [
    ...inBlock(data, []),
    ...inBlock((data as Partial<Config> | undefined)?.budgets, ['budgets']),
  ];
}
