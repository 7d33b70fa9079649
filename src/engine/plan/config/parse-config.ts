import schema from '../../../../schemas/config.schema.json';
import { diagnostic, isError, type Diagnostic, type Fix } from '../../base/diagnostic';
import { fieldsOf } from '../../base/json';
import { lineEnding, type Span } from '../../base/text';
import { listOf, nearestName } from '../../base/words';
import { defaultsOf, schemaAt, type Schema } from '../../base/yaml/schema';
import { changeTo, homeOf, validateYaml, type Validated } from '../../base/yaml/validate';
import type { Config } from './config';

export const configSchema: Schema = schema;

export const BUILT_IN_AGENT_NAMES = schema.properties.planloom.properties.agent.examples;

/**
 * Reports likely typos at the top level and under `budgets`. The schema allows other tools' keys
 * there, so a misspelt limit would be ignored silently.
 */
function strayKeys(text: string, source: Validated<Config>): Diagnostic[] {
  const { data, has, keySpanOf } = source;
  const inBlock = (block: unknown, path: string[]) => {
    const known = Object.keys(schemaAt(configSchema, path)?.properties ?? {});
    return Object.keys(mapOf(block)).flatMap((key) => {
      if (known.includes(key)) return [];
      const span = keySpanOf([...path, key]);
      const ignored = (advice: string, fixes: () => Fix[]) =>
        diagnostic('config-ignored-key', span, `Planloom ignores "${key}" here. ${advice}`, {
          fixes,
        });
      const renameTo = (name: string | undefined) => () =>
        name && !has([...path, name]) ? [changeTo(span, name)] : [];
      const parts = key.split('.');
      if (path.length === 0 && parts.length > 1 && known.includes(parts[0] ?? '')) {
        return ignored(
          `A dot does not nest a key: write ${parts.slice(1).join('.')} under ${parts[0]}.`,
          () => nest(text, source, key),
        );
      }
      const near = nearestName(key, known, 0.25);
      if (near && path.length > 0) {
        return diagnostic('config-schema', span, `Unknown key "${key}". Did you mean ${near}?`, {
          fixes: renameTo(near),
        });
      }
      if (near) return ignored(`Did you mean ${near}?`, renameTo(near));
      const home = homeOf(key, configSchema);
      if (home) return ignored(`Move it under ${home}.`, () => []);
      const cap = capMeantBy(key);
      if (!cap) return [];
      return path.length > 0
        ? ignored(`It caps nothing. Did you mean ${cap}?`, renameTo(cap))
        : ignored(`It caps nothing. Did you mean ${cap}, under budgets?`, () => []);
    });
  };
  return [...inBlock(data, []), ...inBlock(mapOf(data).budgets, ['budgets'])];
}

/**
 * Guesses which budget setting was meant by an unknown key such as `perTaskUSD` or `maxCostUSD`.
 */
function capMeantBy(key: string): string | undefined {
  if (!/usd$/i.test(key)) return undefined;
  if (/task|agent|attempt/i.test(key)) return 'perSubagentUSD';
  return /^(?:max|total|cap|budget|limit|cost)|run|plan/i.test(key) &&
    !/da(?:y|ily)|week|month/i.test(key)
    ? 'perRunUSD'
    : undefined;
}

/** Moves `budgets.perRunUSD: 5` under `budgets`, where the file is in block style. */
function nest(
  text: string,
  { data, has, keySpanOf, spanOf }: Validated<Config>,
  key: string,
): Fix[] {
  const [block = '', name = '', deeper] = key.split('.');
  const [span, eol] = [keySpanOf([key]), lineEnding(text)];
  const leadOf = ({ start }: Span) =>
    text.slice(text.lastIndexOf('\n', start) + 1, start).replace('\uFEFF', '');
  const title = `Move it under ${block}`;
  if (deeper !== undefined || leadOf(span) !== '' || has([block, name])) return [];
  if (!has([block])) return [{ title, edits: [{ span, text: `${block}:${eol}  ${name}` }] }];
  const sibling = Object.keys(mapOf(mapOf(data)[block])).find((other) => has([block, other]));
  const at = sibling === undefined ? undefined : keySpanOf([block, sibling]);
  if (!at || leadOf(at).trim() !== '') return [];
  const valueEnd = spanOf([key]).end;
  const end = valueEnd + text.slice(valueEnd).search(/\r|\n|$/);
  const moved = `${name}${text.slice(span.end, end)}${eol}${leadOf(at)}`;
  const removal = {
    span: { start: span.start, end: Math.min(text.length, end + eol.length) },
    text: '',
  };
  return [{ title, edits: [removal, { span: { start: at.start, end: at.start }, text: moved }] }];
}

const mapOf = (value: unknown) => (Array.isArray(value) ? {} : fieldsOf(value));

/**
 * Reports unknown agent names, even if the config fails the schema, so that one error does not hide
 * another.
 */
function unknownAgents({ data, spanOf, keySpanOf }: Validated<Config>): Diagnostic[] {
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
  const chosen = (name: unknown, path: string[], names: string[]) =>
    typeof name === 'string' && name !== ''
      ? unknown(name, spanOf(['planloom', ...path]), names, `The agents are ${names.join(', ')}.`)
      : [];
  return [
    ...chosen(agent, ['agent'], all),
    ...chosen(mapOf(planloom.review).agent, ['review', 'agent'], [...all, 'human']),
    ...Object.entries(agents).flatMap(([name, settings]) =>
      mapOf(settings).command !== undefined
        ? []
        : unknown(name, keySpanOf(['planloom', 'agents', name]), BUILT_IN_AGENT_NAMES, own),
    ),
  ];
}

const RETRIES_WITH_REPAIR = 2;

/**
 * Rejects `drafts: true` without `verify` and `repair`. A draft can be wrong, and those settings
 * are what detect and fix that.
 */
function uncheckedDrafts({ data, spanOf }: Validated<Config>): Diagnostic[] {
  const planloom = mapOf(mapOf(data).planloom);
  const missing = [!planloom.repair && '`repair: true`', !planloom.verify && 'a `verify` command'];
  const needed = missing.filter((what) => what !== false);
  if (planloom.drafts !== true || needed.length === 0) return [];
  const message = `\`drafts: true\` needs ${listOf(needed)}, so that work built on a wrong draft is caught and fixed.`;
  return [diagnostic('config-schema', spanOf(['planloom', 'drafts']), message)];
}

export const defaultConfig = () => defaultsOf(configSchema) as unknown as Config;

/** Parses and validates the config. If there is any error, `config` is the default config. */
export function parseConfig(text: string): { config: Config; diagnostics: Diagnostic[] } {
  if (text.trim() === '') return { config: defaultConfig(), diagnostics: [] };
  const read = validateYaml<Config>(text, { start: 0, end: text.length }, configSchema, {
    syntax: 'config-syntax',
    schema: 'config-schema',
  });
  const diagnostics = [
    ...read.diagnostics,
    ...strayKeys(text, read),
    ...unknownAgents(read),
    ...uncheckedDrafts(read),
  ];
  diagnostics.sort((a, b) => a.span.start - b.span.start);
  if (!read.value || diagnostics.some(isError)) return { config: defaultConfig(), diagnostics };
  const { configVersion, concurrency, budgets, planloom } = read.value;
  if (planloom.repair && !read.has(['planloom', 'retries'])) planloom.retries = RETRIES_WITH_REPAIR;
  return { config: { configVersion, concurrency, budgets, planloom }, diagnostics };
}
