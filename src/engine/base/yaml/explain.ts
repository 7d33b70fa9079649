import type { ErrorObject } from 'ajv';
import type { Fix } from '../diagnostic';
import type { Span } from '../text';
import { nearestName } from '../words';
import { describeAllowed, schemaAt, typesOf, type Schema, type YamlPath } from './schema';
import type { YamlSource } from './source';

export interface Explanation {
  span: Span;
  message: string;
  fixes: Fix[];
}

export const changeTo = (span: Span, text: string): Fix => ({
  title: `Change to ${text}`,
  edits: [{ span, text }],
});

/** The dotted path of the block that takes `key`, for a key that was put in the wrong one. */
export function homeOf(key: string, { properties = {} }: Schema): string | undefined {
  for (const [name, block] of Object.entries(properties)) {
    if (Object.hasOwn(block.properties ?? {}, key)) return name;
    const below = homeOf(key, block);
    if (below) return `${name}.${below}`;
  }
  return undefined;
}

/** Puts one of Ajv's errors in plain words, on the token at fault. */
export function explain(error: ErrorObject, root: Schema, source: YamlSource): Explanation {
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
