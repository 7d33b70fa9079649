import eventsSchema from '../../../../schemas/events.schema.json';
import { schemaAt, type YamlPath } from '../../base/yaml/schema';
import { configSchema } from '../../plan/config/parse-config';
import { SCHEMA_VERSION, type Logged } from '../core/events';

/** A line of a log, as any release may have written it. */
export type Stored = Record<string, unknown>;

/**
 * `STEPS[n]` turns an event of version n into one of version n + 1.
 *
 * To change the format, raise `SCHEMA_VERSION` and add the step from the version before. A step
 * gets one event at a time, since a resumed run holds events of several versions. It also gets the
 * event inside `run.branch_moving`, which has no common fields. A new config key needs no step.
 */
export const STEPS: Record<number, (event: Stored) => Stored> = {
  // Versions 2 and 3 only add events, and fields that may be absent.
  1: (event) => event,
  2: (event) => event,
};

const EVENT_NAMES = new Set(eventsSchema.oneOf.map(({ $ref }) => $ref.replace('#/$defs/', '')));

/** An event as this release would have logged it. The file itself is never rewritten. */
export function upgrade(stored: Stored, steps = STEPS, latest: number = SCHEMA_VERSION): Logged {
  const { schema_version: written, seq } = stored;
  if (typeof written !== 'number' || !Number.isInteger(written) || written < 1) {
    throw new Error(`The log is damaged: event ${String(seq)} has no valid schema_version.`);
  }
  if (written > latest) {
    throw new Error('A later version of Planloom wrote this run. Update Planloom to open it.');
  }
  let event = stored;
  for (let version = written; version < latest; version++) {
    const step = steps[version];
    if (!step) throw new Error(`There is no upgrade from version ${version} of the log.`);
    event = step(isObject(event.then) ? { ...event, then: step(event.then) } : event);
  }
  if (!EVENT_NAMES.has(event.event as string)) {
    throw new Error(
      `Event ${String(seq)} is ${JSON.stringify(event.event)}, which this version of Planloom ` +
        'does not know. If a later version wrote this run, update Planloom to open it.',
    );
  }
  if (isObject(event.spec)) {
    event = { ...event, spec: { ...event.spec, config: withDefaults(event.spec.config, []) } };
  }
  return { ...event, schema_version: latest } as Logged;
}

const isObject = (value: unknown): value is Stored =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Fills in the config keys that the schema has gained since `value` was stored. */
function withDefaults(value: unknown, path: YamlPath): unknown {
  if (Array.isArray(value)) return value.map((item, at) => withDefaults(item, [...path, at]));
  if (!isObject(value)) return value;
  const gained = Object.keys(schemaAt(configSchema, path)?.properties ?? {})
    .filter((key) => !Object.hasOwn(value, key))
    .map((key) => [key, structuredClone(schemaAt(configSchema, [...path, key])?.default)] as const)
    .filter(([, fallback]) => fallback !== undefined);
  const entries = [...Object.entries(value), ...gained];
  return Object.fromEntries(
    entries.map(([key, item]) => [key, withDefaults(item, [...path, key])]),
  );
}
