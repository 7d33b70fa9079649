import { parsePlan } from '../src/engine/plan/parse';
import { corpusPlans } from '../test/support/corpus';

/** As large as the largest public plan known. */
const LARGE = { bytes: 340_000, tasks: 49 };

const fence = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;

interface Shape {
  annotated: boolean;
  /** The file that a task modifies, besides those that it creates. */
  modifies: (task: number) => string;
}

function heading(id: number, { annotated, modifies }: Shape): string[] {
  const needs = id > 3 ? `Task ${id - 3} (its types)` : 'none';
  return [
    `### Task ${id}: Add the exporter for format ${id}`,
    [
      '**Files:**',
      `- Create: \`src/export/format-${id}.ts\``,
      `- Modify: \`${modifies(id)}:10-20\``,
      `- Test: \`test/export/format-${id}.test.ts\``,
    ].join('\n'),
    ...(annotated ? [`**depends_on:** ${needs}`] : []),
  ];
}

function step(id: number, number: number): string[] {
  const name = `exportFormat${id}Part${number}`;
  const fields = ['total', 'tax', 'currency', 'customer', 'issued', 'due', 'reference', 'notes'];
  const code = [
    `import { exportFormat${Math.max(1, id - 3)}Part1 } from './format-${Math.max(1, id - 3)}';`,
    '',
    `export function ${name}(invoice: Invoice, options: Options = {}): Row {`,
    '  const row: Row = { id: invoice.id };',
    ...fields.map(
      (field) => `  if (options.${field} !== false) row.${field} = render(invoice.${field});`,
    ),
    '  return row;',
    '}',
  ];
  return [
    `- [ ] **Step ${number}: Write \`${name}\`**`,
    `It turns one invoice into a row, and leaves out the columns that \`options\` switches off. Keep it free of I/O, so that the test needs no fixture.`,
    fence('ts', code.join('\n')),
    `Run: \`npm test -- format-${id}\`\nExpected: PASS`,
  ];
}

const planOf = (count: number, task: (id: number) => string[]) =>
  `${['# Export plan', ...Array.from({ length: count }, (_, index) => task(index + 1)).flat()].join('\n\n')}\n`;

/** Short tasks, each with three files and one step. */
export const manyTasks = (count: number, shape: Shape) =>
  planOf(count, (id) => [...heading(id, shape), `- [ ] **Step 1: Write \`export${id}\`**`]);

/** Tasks of the usual length, each with three steps of code. */
export const usualPlan = (count: number, annotated: boolean) =>
  planOf(count, (id) => [
    ...heading(id, { annotated, modifies: () => `src/routes-${id}.ts` }),
    ...[1, 2, 3].flatMap((number) => step(id, number)),
  ]);

/** Long tasks, two thirds code, as planning agents write them. */
export function largePlan(annotated: boolean): string {
  const shape = { annotated, modifies: (id: number) => `src/routes-${id % 7}.ts` };
  const steps = Math.floor(LARGE.bytes / LARGE.tasks / step(10, 1).join('\n\n').length);
  return planOf(LARGE.tasks, (id) => [
    ...heading(id, shape),
    ...Array.from({ length: steps }, (_, index) => step(id, index + 1)).flat(),
  ]);
}

/** The corpus's unannotated tasks nearest in size, renumbered into one plan. Needs the corpus. */
export function largePlanOfRealTasks(): string {
  const apart = ({ length }: string) => Math.abs(length - LARGE.bytes / LARGE.tasks);
  const tasks = corpusPlans('plans')
    .map(({ text }) => parsePlan(text))
    .filter(({ diagnostics }) => diagnostics.length === 0)
    .flatMap(({ text, tasks }) =>
      tasks
        .filter(
          ({ annotations, heading }) =>
            !annotations.length && text.startsWith('### ', heading.start),
        )
        .map(({ heading, body }) => text.slice(heading.end, body.end)),
    )
    .sort((a, b) => apart(a) - apart(b));
  let bytes = 0;
  const count = tasks.findIndex((task) => (bytes += Buffer.byteLength(task)) >= LARGE.bytes) + 1;
  return planOf(count, (id) => [`### Task ${id}: Part ${id}${tasks[id - 1]}`]);
}
