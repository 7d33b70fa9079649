import type { ValidateFunction } from 'ajv';
import { diagnostic, type Diagnostic, type DiagnosticCode } from '../diagnostic';
import type { Span } from '../text';
import { explain } from './explain';
import { ajv } from './libraries';
import { schemaAt, typesOf, type Schema, type YamlPath } from './schema';
import { readYaml, type YamlSource } from './source';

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
 * Where YAML and its writer disagree: a block or list with nothing under it is empty, not null,
 * and a number where text is allowed keeps its spelling, so that task `1.10` is not task `1.1`.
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
  // The tests check the schemas themselves, which spares every start the meta-schema.
  const validate =
    validators.get(schema) ??
    new (ajv().Ajv)({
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
