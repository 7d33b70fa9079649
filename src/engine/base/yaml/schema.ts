/** The part of JSON Schema that the files in `schemas/` use. */
export interface Schema {
  $ref?: string;
  definitions?: Record<string, Schema>;
  description?: string;
  type?: string | string[];
  enum?: unknown[];
  examples?: unknown[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema>;
  propertyNames?: Schema;
  additionalProperties?: boolean | Schema;
  required?: string[];
  items?: Schema;
}

export type YamlPath = (string | number)[];

export const typesOf = (schema: Schema | undefined) => [schema?.type ?? []].flat();

/** The schema of the value at `path`, with its `$ref` followed. */
export function schemaAt(root: Schema, path: YamlPath): Schema | undefined {
  const resolve = (schema: Schema | undefined): Schema | undefined =>
    schema?.$ref ? { ...root.definitions?.[schema.$ref.replace(/.*\//, '')], ...schema } : schema;
  return path.reduce((parent: Schema | undefined, step) => {
    if (!parent) return undefined;
    const { items, properties = {}, additionalProperties: rest } = parent;
    if (typeof step === 'number') return resolve(items);
    if (Object.hasOwn(properties, step)) return resolve(properties[step]);
    return typeof rest === 'object' ? resolve(rest) : undefined;
  }, resolve(root));
}

/** Returns the schema's defaults, which are the value of an empty document. */
export function defaultsOf({ properties = {} }: Schema): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(properties)
      .filter(([, schema]) => 'default' in schema)
      .map(([key, schema]) => [
        key,
        schema.properties ? defaultsOf(schema) : structuredClone(schema.default),
      ]),
  );
}

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  object: 'a block of keys',
  string: 'text',
};

/** The values that a schema allows, in words: "a whole number from 1 to 8". */
export function describeAllowed(schema: Schema): string {
  if (schema.enum) return schema.enum.map(String).join(' or ');
  const { minimum, maximum } = schema;
  const upTo = maximum === undefined ? 'up' : `to ${maximum}`;
  const range = minimum === undefined ? '' : ` from ${minimum} ${upTo}`;
  return typesOf(schema)
    .map((type) => (TYPE_NAMES[type] ?? type) + (/integer|number/.test(type) ? range : ''))
    .join(' or ');
}
