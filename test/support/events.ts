import assert from 'node:assert/strict';
import Ajv from 'ajv/dist/2020';
import schema from '../../schemas/events.schema.json';

export const EVENT_NAMES = schema.oneOf.map(({ $ref }) => $ref.replace('#/$defs/', ''));

// The discriminator changes no verdict, but makes an error speak of the right event.
const ajv = new Ajv({ strict: true, allowUnionTypes: true, discriminator: true });
const isValid = ajv.compile({ ...schema, discriminator: { propertyName: 'event' } });

/** The schema lets a later release add fields. This one must describe all that it writes. */
const undescribed = (event) =>
  Object.keys(event).filter(
    (key) => !(key in schema.properties || key in schema.$defs[event.event].properties),
  );

export function assertValidEvents(events) {
  for (const event of events) {
    const problem = isValid(event) ? undescribed(event).join() : ajv.errorsText(isValid.errors);
    if (problem) assert.fail(`The schema does not allow this ${event.event}: ${problem}`);
  }
}
