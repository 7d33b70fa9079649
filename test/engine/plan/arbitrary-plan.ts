import fc from 'fast-check';
import { block, DONE, plan, task } from './plans';

// Few ids, names and paths, so that references, overlaps and cycles meet often.
const NAMES = ['Write the parser', 'Write the printer', 'Café 🎉', 'Ship it'];
const PATHS = [
  'a/x.ts',
  'a/y.ts',
  'A/X.ts',
  'b/z.ts',
  'b/zz.ts',
  'c/w.ts',
  'a/',
  'b/*.ts',
  '../o.ts',
];
const LANES = ['api', 'web', 'docs', 'ops', 'db', 'ci'];

export const DISK = ['a/y.ts', 'b/z.ts'];

const sometimes = (arbitrary, oneIn = 2) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: oneIn - 1 });
const some = (arbitrary, maxLength) => fc.uniqueArray(arbitrary, { maxLength });
const id = fc.integer({ min: 1, max: 6 });
const name = fc.constantFrom(...NAMES);

const reference = fc.oneof(
  id.map((n) => `Task ${n}`),
  id.map(String),
  id.map((n) => `Task ${n} (for its types)`),
  id.map((n) => `Tasks ${n}-${n + 2}`),
  fc.tuple(id, name).map(([n, title]) => `Task ${n}: ${title}`),
  fc.constantFrom('parser', 'Write'),
);

const file = fc
  .tuple(fc.constantFrom('Create', 'Modify', 'Modify', 'Test', 'Read'), fc.constantFrom(...PATHS))
  .map((parts) => parts.join(' '));

const section = fc.record({
  repeat: sometimes(id, 30),
  name,
  files: some(file, 2),
  references: sometimes(some(reference, 2), 4),
  step: sometimes(
    fc.constantFrom(
      DONE,
      "- [ ] **Step 1: Use it**\n\n```ts\nimport { x } from '../a/x';\n```",
      'This runs after Task 1.',
    ),
    4,
  ),
});

const list = (key, item) =>
  fc
    .tuple(some(item, 2), fc.boolean())
    .map(([items, flow]) =>
      flow ? [`${key}: [${items.join(', ')}]`] : [`${key}:`, ...items.map((each) => `  - ${each}`)],
    );

const keys = fc.tuple(
  list('scope', fc.constantFrom('a/', 'b/', 'c/', 'd/', 'e/', 'a/x.ts', 'the rest')),
  sometimes(list('blocked_by', fc.constantFrom(...LANES, 'wbe')), 3),
  sometimes(list('blocks', fc.constantFrom(...LANES)), 6),
  sometimes(list('tasks', id), 4),
);

const mode = fc
  .tuple(fc.constantFrom('team', 'team', 'solo'), fc.array(keys, { maxLength: LANES.length }))
  .map(([chosen, lanes]) =>
    block(
      `mode: ${chosen}`,
      'workstreams:',
      ...lanes.map((lines, i) =>
        [`  - id: ${LANES[i]}`, ...lines.flat()].filter(Boolean).join('\n    '),
      ),
    ),
  );

/** Small plans, most with mistakes, with either line ending. */
export const arbitraryPlan = fc
  .tuple(fc.array(section, { maxLength: 7 }), sometimes(mode), fc.constantFrom('\n', '\r\n'))
  .map(([sections, executionMode, eol]) => {
    const tasks = sections.map(({ repeat, name, files, references, step }, index) => {
      const annotation = references && `> ${references.join(', ') || 'none'}`;
      return task(
        `${repeat ?? index + 1}: ${name}`,
        ...[...files, annotation, step].filter(Boolean),
      );
    });
    return plan(...tasks, executionMode ?? '').replaceAll('\n', eol);
  });
