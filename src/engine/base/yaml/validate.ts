import type { Ajv, ErrorObject, ValidateFunction } from 'ajv';
import { diagnostic, type Diagnostic, type DiagnosticCode, type Fix } from '../diagnostic';
import type { Span } from '../text';
import { nearestName } from '../words';
import { describeAllowed, schemaAt, typesOf, type Schema, type YamlPath } from './schema';
import { readYaml, type YamlSource } from './source';

interface Explanation {
  span: Span;
  message: string;
  fixes: Fix[];
}

export const changeTo = (span: Span, text: string): Fix => ({
  title: `Change to ${text}`,
  edits: [{ span, text }],
});

/**
 * Returns the dotted path of the block where `key` belongs, for a key that was put in the wrong
 * one.
 */
export function homeOf(key: string, { properties = {} }: Schema): string | undefined {
  for (const [name, block] of Object.entries(properties)) {
    if (Object.hasOwn(block.properties ?? {}, key)) return name;
    const below = homeOf(key, block);
    if (below) return `${name}.${below}`;
  }
  return undefined;
}

/** Rewrites one of Ajv's errors in plain words, and locates the offending token. */
function explain(error: ErrorObject, root: Schema, source: YamlSource): Explanation {
  const path = pathOf(error.instancePath, source.data);
  const schema: Schema = { ...schemaAt(root, path), ...error.parentSchema };
  const { additionalProperty, missingProperty, limit } = error.params as Record<string, string>;
  const name = nameOf(path);
  const span = source.spanOf(path);

  if (additionalProperty !== undefined) {
    const keySpan = source.keySpanOf([...path, additionalProperty]);
    const known = Object.keys(schema.properties ?? {});
    const absent = known.filter((key) => !source.has([...path, key]));
    const home = homeOf(additionalProperty, root);
    const near = home ? undefined : nearestName(additionalProperty, absent);
    const otherwise = home ? `Move it under ${home}.` : `The keys here are ${known.join(', ')}.`;
    return {
      span: keySpan,
      message: `Unknown key "${additionalProperty}". ${near ? `Did you mean ${near}?` : otherwise}`,
      fixes: near ? [changeTo(keySpan, near)] : [],
    };
  }
  if (missingProperty !== undefined) {
    const wanted = schemaAt(root, [...path, missingProperty]);
    const allowed = wanted && describeAllowed(wanted);
    const message = `${name} needs the key ${missingProperty}${allowed ? ` (${allowed})` : ''}.`;
    return { span: source.keySpanOf(path), message, fixes: [] };
  }
  if (error.keyword === 'minLength' || (error.keyword === 'minItems' && Number(limit) === 1)) {
    return { span, message: `${name} must not be empty.`, fixes: [] };
  }
  if (!['type', 'enum', 'minimum', 'maximum'].includes(error.keyword)) {
    return { span, message: `${name} ${error.message?.replace('NOT', 'not')}.`, fixes: [] };
  }
  const written = source.writtenAt(path);
  const better = written ? nearestValue(error.data, written, schema) : undefined;
  return {
    span,
    message: `${name} must be ${describeAllowed(schema)}, but is ${describeValue(error.data)}.`,
    fixes: better === undefined ? [] : [changeTo(span, better)],
  };
}

function pathOf(pointer: string, data: unknown): YamlPath {
  let parent = data;
  return pointer
    .split('/')
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(parent) ? Number(key) : key;
      parent = (parent as Record<string, unknown> | undefined)?.[key];
      return step;
    });
}

function nameOf(path: YamlPath): string {
  const last = path.at(-1);
  if (typeof last === 'number') return `Item ${last + 1} of ${nameOf(path.slice(0, -1))}`;
  return last ?? 'The YAML';
}

function describeValue(value: unknown): string {
  if (value === null) return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a block of keys';
  if (typeof value !== 'string') return `${value as number | boolean}`;
  return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
}

function nearestValue(value: unknown, written: string, schema: Schema): string | undefined {
  if (schema.enum) return nearestName(written, schema.enum.map(String));
  const types = typesOf(schema);
  if (types.includes('string')) return value === null ? undefined : JSON.stringify(written);
  if (types.includes('boolean')) {
    if (/^(true|yes|on|1)$/i.test(written)) return 'true';
    return /^(false|no|off|0)$/i.test(written) ? 'false' : undefined;
  }
  const number = Number(written.replace(/^\$|_/g, '').trim() || NaN);
  if (!Number.isFinite(number) || !types.some((type) => /integer|number/.test(type))) {
    return undefined;
  }
  const { minimum = -Infinity, maximum = Infinity } = schema;
  const whole = types.includes('integer') ? Math.round(number) : number;
  return String(Math.min(maximum, Math.max(minimum, whole)));
}

export interface Validated<T> extends Omit<YamlSource, 'errors'> {
  /** With the schema's defaults filled in. Undefined when there are diagnostics. */
  value: T | undefined;
  diagnostics: Diagnostic[];
}

/** Reads the YAML in `span` of `text` and checks it against `schema`. */
export function validateYaml<T>(
  text: string,
  span: Span,
  schema: Schema,
  codes: { syntax: DiagnosticCode; schema: DiagnosticCode },
): Validated<T> {
  const source = readYaml(text, span);
  if (source.errors.length > 0) {
    const diagnostics = source.errors.map((e) => diagnostic(codes.syntax, e.span, e.message));
    return { ...source, value: undefined, diagnostics };
  }
  const data = asIntended(source.data, [], schema, source);
  const validate = validatorFor(schema);
  if (validate(data)) return { ...source, data, value: data as T, diagnostics: [] };

  const explanations = (validate.errors ?? [])
    .filter(({ keyword }) => keyword !== 'if')
    .map((error) => explain(error, schema, { ...source, data }));
  const distinct = new Map(explanations.map((e) => [`${e.span.start} ${e.message}`, e]));
  const diagnostics = [...distinct.values()]
    .sort((a, b) => a.span.start - b.span.start)
    .map((e) => diagnostic(codes.schema, e.span, e.message, { fixes: () => e.fixes }));
  return { ...source, data, value: undefined, diagnostics };
}

/**
 * Corrects two YAML surprises. A block or list with nothing under it becomes empty instead of null.
 * A number where text is allowed keeps its spelling, so that task `1.10` is not task `1.1`.
 */
function asIntended(value: unknown, path: YamlPath, root: Schema, source: YamlSource): unknown {
  const schema = schemaAt(root, path);
  if (!schema) return value;
  const types = typesOf(schema);
  const child = (item: unknown, step: string | number) =>
    asIntended(item, [...path, step], root, source);
  if (value === null && !types.includes('null')) {
    if (types.includes('object')) return {};
    if (types.includes('array')) return [];
  }
  if (typeof value === 'number' && types.includes('string')) {
    const written = source.writtenAt(path) ?? String(value);
    const numeric = types.includes('number') || types.includes('integer');
    return numeric && written === String(value) ? value : written;
  }
  if (Array.isArray(value)) return value.map(child);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, child(item, key)]));
}

const validators = new WeakMap<Schema, ValidateFunction>();

function validatorFor(schema: Schema): ValidateFunction {
  // The tests validate the schemas themselves, so start-up can skip loading the meta-schema.
  const validate =
    validators.get(schema) ??
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded on first use
    new (require('ajv') as { Ajv: typeof Ajv }).Ajv({
      allErrors: true,
      useDefaults: true,
      verbose: true,
      strict: false,
      strictNumbers: true,
      meta: false,
      validateSchema: false,
      code: { optimize: false },
    }).compile(schema);
  validators.set(schema, validate);
  return validate;
}
