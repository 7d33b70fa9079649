import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import type { Span } from '../../base/text';
import { nearestName } from '../../base/words';
import { changeTo, homeOf } from '../../base/yaml/explain';
import { schemaAt } from '../../base/yaml/schema';
import type { Validated } from '../../base/yaml/validate';
import type { Config } from './config';
import { BUILT_IN_AGENT_NAMES, configSchema } from './config-schema';

// Mistakes that a schema cannot see, since any name is allowed in these places.

/** The top level and `budgets` accept other tools' keys, but a slip there would drop a limit. */
export function strayKeys({ data, has, keySpanOf }: Validated<Config>): Diagnostic[] {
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

const mapOf = (value: unknown) =>
  (typeof value === 'object' && value && !Array.isArray(value) ? value : {}) as Record<
    string,
    unknown
  >;

/** Reads the data even where it fails the schema, so that one error does not hide another. */
export function unknownAgents({ data, spanOf, keySpanOf }: Validated<Config>): Diagnostic[] {
  const planloom = mapOf(mapOf(data).planloom);
  const [agent, agents] = [planloom.agent, mapOf(planloom.agents)];
  const unknown = (name: string, span: Span, names: string[], otherwise: string) => {
    if (names.includes(name)) return [];
    const near = nearestName(name, names, 0.4);
    const advice = near ? `Did you mean ${near}?` : otherwise;
    const fixes = () => (near ? [changeTo(span, near)] : []);
    return [diagnostic('config-schema', span, `There is no agent "${name}". ${advice}`, { fixes })];
  };
  const all = [...new Set([...BUILT_IN_AGENT_NAMES, ...Object.keys(agents)])];
  const own = 'An agent of your own needs a command.';
  return [
    ...(typeof agent !== 'string' || agent === ''
      ? []
      : unknown(agent, spanOf(['planloom', 'agent']), all, `The agents are ${all.join(', ')}.`)),
    ...Object.entries(agents).flatMap(([name, settings]) =>
      mapOf(settings).command !== undefined
        ? []
        : unknown(name, keySpanOf(['planloom', 'agents', name]), BUILT_IN_AGENT_NAMES, own),
    ),
  ];
}
