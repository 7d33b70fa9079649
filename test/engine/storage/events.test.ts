import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import schema from '../../../schemas/events.schema.json';
import { EVENT_NAMES } from '../../support/events';

describe('docs/events.md', () => {
  it('has a row for each event of the schema, with all its fields', () => {
    const rows = readFileSync(join(__dirname, '../../../docs/events.md'), 'utf8').split('\n');
    const missing = EVENT_NAMES.flatMap((name) => {
      const row = rows.find((line) => line.startsWith(`| \`${name}\` |`)) ?? '';
      return Object.keys(schema.$defs[name].properties)
        .map((field) => (field === 'event' ? name : field))
        .filter((word) => word !== 'task_id' && !row.includes(`\`${word}\``))
        .map((word) => `${name}: ${word}`);
    });
    assert.deepEqual(missing, []);
  });
});
