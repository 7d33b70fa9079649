// Writes the TypeScript types of the files in schemas/. With --check it only says which are stale.
// A `title` in a schema names its type.
import { readFileSync, writeFileSync } from 'node:fs';
import { compile } from 'json-schema-to-typescript';
import { format, resolveConfig } from 'prettier';

const read = (name) => JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8'));

/** A schema as the engine sees its values: with defaults filled in, and only the known keys. */
function asRead(schema, root) {
  const text = JSON.stringify(schema, (_, node) => {
    if (typeof node?.$ref === 'string') {
      const { $ref, ...beside } = node;
      const target = $ref.split('/').reduce((at, key) => (key === '#' ? root : at[key]), root);
      // A plain value needs no name of its own. It may be a reference in its turn.
      return target.properties || target.title ? { $ref } : asRead({ ...target, ...beside }, root);
    }
    if (!node?.type || !node.properties) return node;
    const filled = Object.keys(node.properties).filter((key) => 'default' in node.properties[key]);
    const additionalProperties = node.additionalProperties === true ? false : undefined;
    return {
      ...node,
      required: [...(node.required ?? []), ...filled],
      additionalProperties: additionalProperties ?? node.additionalProperties,
    };
  });
  return JSON.parse(text);
}

const typesOf = (schema, title, root = schema) =>
  compile({ ...asRead(schema, root), title }, title, {
    additionalProperties: false,
    bannerComment: '',
    format: false,
    ignoreMinAndMaxItems: true,
  });

async function eventTypes(schema) {
  const { oneOf, $defs, properties, required } = schema;
  for (const [name, { properties }] of Object.entries($defs)) {
    const listed = oneOf.some(({ $ref }) => $ref === `#/$defs/${name}`);
    if (properties?.event && !(listed && properties.event.const === name)) {
      throw new Error(`The event ${name} must be listed in oneOf, and have its name as "const".`);
    }
  }
  // The schema describes only the part of a run's spec that other programs may rely on.
  const spec = { tsType: 'RunSpec' };
  const events = { oneOf, $defs: { ...$defs, spec } };
  return [
    "import type { RunSpec } from './spec';",
    await typesOf({ type: 'object', properties, required }, 'Envelope'),
    await typesOf(events, 'Event', { ...schema, ...events }),
  ].join('\n\n');
}

const OUTPUTS = {
  config: ['src/engine/plan/config/config.generated.ts', (schema) => typesOf(schema, 'Config')],
  events: ['src/engine/run/core/events.generated.ts', eventTypes],
  'execution-mode': [
    'src/engine/plan/team/block.generated.ts',
    (schema) => typesOf(schema, 'RawBlock'),
  ],
};

for (const [name, [file, generate]] of Object.entries(OUTPUTS)) {
  const banner = `// Generated from schemas/${name}.schema.json by \`npm run generate\`. Do not edit.`;
  // Prettier keeps a comment on one line, where the generator takes three.
  const types = (await generate(read(name))).replace(/\/\*\*\n \* (.*)\n \*\//g, '/** $1 */');
  const style = { ...(await resolveConfig(file)), filepath: file };
  const text = await format(`${banner}\n\n${types}`, style);
  if (!process.argv.includes('--check')) writeFileSync(file, text);
  else if (readFileSync(file, 'utf8').replaceAll('\r\n', '\n') !== text) {
    console.error(`${file} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}
